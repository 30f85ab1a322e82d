#include "kernels/cuda/interactions.h"
#include "kernels/cuda/pool.h"
#include "operators/cuda/bags.h"
#include "operators/cuda/pulled_rows.h"

namespace hedgerow {
namespace {

class GpuInteraction {
 public:
  explicit GpuInteraction(const Attributes& attrs)
      : scale_{static_cast<float>(attrs.Get<int64_t>("partners")), attrs.Get<float>("falloff")} {}

  void Interact(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    Forward({x.data(), x.shape().back()}, BagsOf(x), context.OutputData(0), nullptr);
  }

  void InteractGrad(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    const int64_t width = x.shape().back();
    const gpu::Bags bags = finder_.Mapped(BagsOf(x));
    float* sums = partials_.Reserve(bags.count * width);
    gpu::Pool(math::PoolMode::kSum, {x.data(), width}, bags, sums);
    gpu::FmInteractionGrad({x.data(), width, bags, sums, Scaled(bags, context.InputData(1))},
                           context.OutputData(0));
  }

  void InteractRows(KernelContext& context) {
    Forward(pulled::ItemsOnGpu(context), finder_.Find(context.Input(1).lod(), 0),
            context.OutputData(0), context.OutputData(1));
  }

  void InteractRowsGrad(KernelContext& context) {
    const math::Items items = pulled::ItemsOnGpu(context);
    const gpu::Bags bags = finder_.Mapped(finder_.Find(context.Input(1).lod(), 0));
    const float* out_grad = Scaled(bags, context.InputData(4));
    gpu::FmRowsGrad({items.rows, items.width, bags, context.InputData(5), out_grad},
                    pulled::GroupsOnGpu(context), scratch_,
                    pulled::StartGradientOnGpu(context).values());
  }

 private:
  void Forward(const math::Items& items, const gpu::Bags& bags, float* out, float* sums) {
    gpu::FmInteraction(items, bags, partials_, out, sums);
    if (scale_.partners != 0) gpu::ScalePairs(bags, scale_, out, out);
  }

  const float* Scaled(const gpu::Bags& bags, const float* out_grad) {
    if (scale_.partners == 0) return out_grad;
    float* scaled = scaled_.Reserve(bags.count);
    gpu::ScalePairs(bags, scale_, out_grad, scaled);
    return scaled;
  }

  gpu::Bags BagsOf(const LoDTensor& x) {
    const Shape& shape = x.shape();
    if (shape.rank() == 3) return {shape[0], shape[0] * shape[1], shape[1]};
    return finder_.Find(x.lod(), 0);
  }

  math::PairScale scale_;
  GpuBagFinder finder_;
  gpu::Array<float> scaled_;
  gpu::Array<float> partials_;
  gpu::GroupScratch scratch_;
};

HEDGEROW_REGISTER_KERNEL("fm_interaction", kGpu, float, &GpuInteraction::Interact);
HEDGEROW_REGISTER_KERNEL("fm_interaction_grad", kGpu, float, &GpuInteraction::InteractGrad);
HEDGEROW_REGISTER_KERNEL("fm_rows", kGpu, float, &GpuInteraction::InteractRows);
HEDGEROW_REGISTER_KERNEL("fm_rows_grad", kGpu, float, &GpuInteraction::InteractRowsGrad);

}  // namespace
}  // namespace hedgerow
