#include "framework/operator.h"
#include "kernels/cuda/elementwise.h"
#include "operators/cuda/sparse_sum.h"

namespace hedgerow {
namespace {

class GpuSum {
 public:
  void Check(KernelContext& context) const { sparse_.Check(context); }

  void Run(KernelContext& context) {
    if (GpuSparseSum::Applies(context)) return sparse_.Run(context);
    terms_.clear();
    for (size_t i = 0; i < context.InputCount(); ++i) terms_.push_back(context.InputData(i));
    gpu::AddArrays(terms_, context.Output(0).size(), context.OutputData(0));
  }

 private:
  std::vector<const float*> terms_;
  GpuSparseSum sparse_;
};

HEDGEROW_REGISTER_KERNEL("sum", kGpu, float, &GpuSum::Run);

}  // namespace
}  // namespace hedgerow
