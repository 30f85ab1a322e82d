#include "executor/executor.h"

#include <array>

#include "executor/gpu/parameter_server.h"
#include "framework/base/error.h"
#include "framework/profile/profile.h"
#include "framework/table/budget.h"
#include "kernels/gpu/array.h"

namespace hedgerow {

// Lets the host run at most a few steps ahead of a GPU, and brings back a scalar from each step.
class Executor::StepTracker {
 public:
  using Take = std::function<void(float)>;

  explicit StepTracker(gpu::Queue& queue) : queue_(&queue) {
    for (std::unique_ptr<gpu::Event>& end : ends_) end = queue.gpu().NewEvent();
  }

  // Call after queueing a step. Gives `take` the scalar of an earlier one. `scalar` may be null.
  void Queued(const LoDTensor* scalar, const Take& take) {
    if (queued_ - finished_ == kMostInFlight) FinishOldest(take);
    const uint64_t slot = queued_++ % kMostInFlight;
    if (scalar != nullptr) {
      const gpu::UseQueue use(queue_);
      queue_->Copy(scalars_.Reserve(kMostInFlight) + slot, scalar->data(), sizeof(float));
    }
    queue_->Record(*ends_[slot]);
  }

  // Waits for all steps, and gives `take` their scalars in order.
  void Finish(const Take& take) {
    while (finished_ < queued_) FinishOldest(take);
  }

 private:
  static constexpr uint64_t kMostInFlight = 3;

  void FinishOldest(const Take& take) {
    const uint64_t slot = finished_++ % kMostInFlight;
    ends_[slot]->Wait();
    if (scalars_.data() != nullptr) take(scalars_.data()[slot]);
  }

  gpu::Queue* queue_;
  std::array<std::unique_ptr<gpu::Event>, kMostInFlight> ends_;
  gpu::Array<float, gpu::Memory::kPinned> scalars_;
  uint64_t queued_ = 0;
  uint64_t finished_ = 0;
};

Executor::Executor(const Plan& plan, Model& model)
    : plan_(&plan), model_(&model), tables_(model.tables()) {
  if (plan.cluster->ranks() != model.cluster().ranks()) {
    throw Error("a plan and its model must be for the same ranks");
  }
  if (plan.gpus) {
    server_ = std::make_unique<ParameterServer>(plan, model);
    tracker_ = std::make_unique<StepTracker>(server_->state(0).queue());
    for (int rank = 0; rank < plan.ranks(); ++rank) {
      GpuState& state = server_->state(rank);
      replicas_.emplace_back(plan, state.scope(), model.run(), rank, &state.queue());
    }
  } else {
    replicas_.emplace_back(plan, model.scope(), model.run(), 0, nullptr);
  }
  if (!plan.watched.empty()) watched_ = &replicas_.front().Get(plan.watched).tensor();
}

Executor::~Executor() = default;

void Executor::Step(const StepInputs& inputs) {
  const Timed timed(Stage::kStep);
  const bool watched_on_gpu = watched_ != nullptr && watched_->gpu() != nullptr;
  if (server_) {
    server_->RequireLoaded();
    plan_->gpus->RunTogether([&](int rank) { replicas_[static_cast<size_t>(rank)].Step(inputs); });
    tracker_->Queued(watched_on_gpu ? watched_ : nullptr, take_watched_);
    for (Replica& replica : replicas_) replica.Check();
  } else {
    replicas_.front().Step(inputs);
  }
  if (watched_ != nullptr && !watched_on_gpu) take_watched_(*watched_->data());
  if (plan_->scoring) return;
  for (Table* table : tables_) model_->evicted() += EnforceBudget(*table, model_->cluster());
  ++model_->run().step;
}

void Executor::Wait() {
  if (!server_) return;
  const Timed timed(Stage::kWaitForGpu);
  tracker_->Finish(take_watched_);
  for (int rank = 0; rank < plan_->ranks(); ++rank) server_->state(rank).queue().Wait();
  for (Replica& replica : replicas_) replica.Check();
}

void Executor::Settle() {
  Wait();
  if (server_) server_->WriteBack();
}

void Executor::Finish() {
  Settle();
  if (server_) server_->Report();
}

const Variable& Executor::Fetch(const std::string& name) {
  if (const Variable* state = model_->scope().Find(name)) return *state;
  const auto copy = plan_->fetched_as.find(name);
  return replicas_.front().Get(copy != plan_->fetched_as.end() ? copy->second : name);
}

}  // namespace hedgerow
