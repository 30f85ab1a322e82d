#include "executor/gpu/step_tracker.h"

namespace hedgerow {

StepTracker::StepTracker(gpu::Queue& queue) : queue_(&queue) {
  for (std::unique_ptr<gpu::Event>& end : ends_) end = queue.gpu().NewEvent();
}

void StepTracker::Queued(const LoDTensor* scalar, const Take& take) {
  if (queued_ - finished_ == kMostInFlight) FinishOldest(take);
  const uint64_t slot = queued_++ % kMostInFlight;
  if (scalar != nullptr) {
    const gpu::UseQueue use(queue_);
    queue_->Copy(scalars_.Reserve(kMostInFlight) + slot, scalar->data(), sizeof(float));
  }
  queue_->Record(*ends_[slot]);
}

void StepTracker::Finish(const Take& take) {
  while (finished_ < queued_) FinishOldest(take);
}

void StepTracker::FinishOldest(const Take& take) {
  const uint64_t slot = finished_++ % kMostInFlight;
  ends_[slot]->Wait();
  if (scalars_.data() != nullptr) take(scalars_.data()[slot]);
}

}  // namespace hedgerow
