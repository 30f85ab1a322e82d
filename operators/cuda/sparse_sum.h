#pragma once

#include "framework/operator.h"
#include "kernels/cuda/fault.h"
#include "kernels/cuda/groups.h"

namespace hedgerow {

// The operator `sum` on a GPU, where any input is a sparse gradient.
class GpuSparseSum {
 public:
  static bool Applies(const KernelContext& context);

  void Run(const KernelContext& context);
  // It may be called even if Run never was.
  void Check(const KernelContext& context) const;

 private:
  void SumMixed(const KernelContext& context);
  void Merge(const KernelContext& context);

  gpu::Array<uint64_t> all_keys_;
  // Where each input's keys start among all, and where the last one's end.
  gpu::Array<int32_t> starts_;
  gpu::Array<int32_t> index_;
  gpu::UniqueScratch scratch_;
  gpu::Fault outside_;
};

}  // namespace hedgerow
