#pragma once

#include "framework/gpu/gpu_rows.h"
#include "kernels/cuda/gradients.h"

namespace hedgerow {

// The elements of a dense or a sparse gradient on a GPU.
inline gpu::Values ValuesOnGpu(const Variable& gradient) {
  if (gradient.kind() == VarKind::kTensor) {
    return {gradient.tensor().data(), {gradient.tensor().size()}, 1};
  }
  const auto& rows = gradient.OnGpu<const GpuRows>();
  return {rows.values(), rows.extent(), rows.width()};
}

// The L2 norm of several gradients together.
class GpuNorm {
 public:
  void Start() { gpu::CurrentQueue().Fill(squares_.Reserve(1), 0, sizeof(double)); }
  void Add(gpu::Values values) { gpu::AddSquares(values, scratch_, squares_.data()); }
  void Store(float* norm) const { gpu::StoreRoot(squares_.data(), norm); }

 private:
  gpu::Array<double> squares_;
  gpu::Array<double> scratch_;
};

}  // namespace hedgerow
