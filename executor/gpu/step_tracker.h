#pragma once

#include <array>
#include <functional>
#include <memory>

#include "framework/tensor/lod_tensor.h"
#include "kernels/gpu/array.h"

namespace hedgerow {

// Lets the host run a few steps ahead of a GPU, and no more, and brings back a scalar from each.
class StepTracker {
 public:
  using Take = std::function<void(float)>;

  explicit StepTracker(gpu::Queue& queue);

  // Call after queueing a step. Gives `take` the scalar of an earlier one. `scalar` may be null.
  void Queued(const LoDTensor* scalar, const Take& take);
  // Waits for all steps, and gives `take` their scalars in order.
  void Finish(const Take& take);

 private:
  static constexpr uint64_t kMostInFlight = 3;

  void FinishOldest(const Take& take);

  gpu::Queue* queue_;
  std::array<std::unique_ptr<gpu::Event>, kMostInFlight> ends_;
  gpu::Array<float, gpu::Memory::kPinned> scalars_;
  uint64_t queued_ = 0;
  uint64_t finished_ = 0;
};

}  // namespace hedgerow
