#include "kernels/cuda/interactions.h"
#include "kernels/cuda/pool.h"
#include "operators/cuda/bags.h"
#include "operators/interaction/shapes.h"

namespace hedgerow {
namespace {

void PairwiseDotsOnGpu(KernelContext& context) {
  gpu::PairwiseDots(VectorsOf(context.Input(0)), context.OutputData(0));
}

void PairwiseDotsGradOnGpu(KernelContext& context) {
  gpu::PairwiseDotsGrad(VectorsOf(context.Input(0)), context.InputData(1), context.OutputData(0));
}

class GpuFieldAware {
 public:
  void Interact(KernelContext& context) {
    gpu::FfmInteraction(RowsOf(context.Input(0)), context.Output(0).size(), partials_,
                        context.OutputData(0));
  }

  void InteractGrad(KernelContext& context) {
    gpu::FieldAwareRows rows = RowsOf(context.Input(0));
    rows.bags = finder_.Mapped(rows.bags);
    gpu::FfmInteractionGrad(rows, context.InputData(1), context.OutputData(0));
  }

 private:
  gpu::FieldAwareRows RowsOf(const LoDTensor& x) {
    const Shape& shape = x.shape();
    const int64_t fields = FieldsOf(x.meta());
    const int64_t stacked = shape[0] * fields;
    return {x.data(), fields > 0 ? shape.back() / fields : 0,
            shape.rank() == 3 ? gpu::Bags{stacked, stacked, 1} : finder_.Find(x.lod(), 1), fields};
  }

  GpuBagFinder finder_;
  gpu::Array<float> partials_;
};

class GpuOutermostSequences {
 public:
  void Expand(KernelContext& context) {
    LoDTensor& out = context.Output(0);
    gpu::PoolGrad(math::PoolMode::kSum, {out.data(), out.shape().RowElements()},
                  finder_.Mapped(finder_.Find(out.lod(), 0)), context.InputData(0), scratch_,
                  out.data(), nullptr);
  }

  void Hash(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    gpu::HashBags(x.data<uint64_t>(), finder_.Find(x.lod(), 0), context.Output(0).data<uint64_t>());
  }

 private:
  GpuBagFinder finder_;
  gpu::Array<int32_t> scratch_;
};

HEDGEROW_REGISTER_KERNEL("pairwise_dots", kGpu, float, &PairwiseDotsOnGpu);
HEDGEROW_REGISTER_KERNEL("pairwise_dots_grad", kGpu, float, &PairwiseDotsGradOnGpu);
HEDGEROW_REGISTER_KERNEL("ffm_interaction", kGpu, float, &GpuFieldAware::Interact);
HEDGEROW_REGISTER_KERNEL("ffm_interaction_grad", kGpu, float, &GpuFieldAware::InteractGrad);
HEDGEROW_REGISTER_KERNEL("sequence_expand", kGpu, float, &GpuOutermostSequences::Expand);
HEDGEROW_REGISTER_KERNEL("sequence_hash", kGpu, int64_t, &GpuOutermostSequences::Hash);

}  // namespace
}  // namespace hedgerow
