#include "framework/operator.h"
#include "kernels/cuda/launch.h"
#include "kernels/math/labels.h"

namespace hedgerow {
namespace {

void InBatchNegativesOnGpu(KernelContext& context) {
  const int64_t n = context.Input(0).size();
  const auto* keys = context.Input(0).data<uint64_t>();
  const float* counts = context.InputData(1);
  float* offsets = context.OutputData(0);
  auto* label = context.Output(1).data<int64_t>();
  gpu::Launch(
      {n}, n, HEDGEROW_BODY(int64_t i, int64_t j) {
        offsets[i * n + j] = math::InBatchOffset(keys, i, j, math::SamplingCorrection(counts, j));
        if (i == j) label[i] = i;
      });
}

HEDGEROW_REGISTER_KERNEL("in_batch_negatives", kGpu, int64_t, &InBatchNegativesOnGpu);

}  // namespace
}  // namespace hedgerow
