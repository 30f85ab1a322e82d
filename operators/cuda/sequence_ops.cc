#include "kernels/cuda/pool.h"
#include "operators/cuda/bags.h"
#include "operators/cuda/pulled_rows.h"
#include "operators/sparse/pool_settings.h"

namespace hedgerow {
namespace {

class GpuPooling : public PoolSettings {
 public:
  using PoolSettings::PoolSettings;

  void Pool(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    gpu::Pool(mode(), ItemsOf(x, context.InputData(1)), BagsOf(x), context.OutputData(0));
  }

  void PoolGrad(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    gpu::PoolGrad(mode(), ItemsOf(x, context.InputData(2)), finder_.Mapped(BagsOf(x)),
                  context.InputData(1), largest_, context.OutputData(0), context.OutputData(1));
  }

  void PoolRows(KernelContext& context) {
    math::Items items = pulled::ItemsOnGpu(context);
    items.weights = context.InputData(2);
    gpu::Pool(mode(), items, BagsOf(context.Input(1)), context.OutputData(0));
  }

  void PoolRowsGrad(KernelContext& context) {
    const gpu::Bags bags = finder_.Mapped(BagsOf(context.Input(1)));
    const float* factors = context.InputData(5);
    if (mode() != math::PoolMode::kSum) {
      gpu::ItemFactors(mode(), bags, factors, factors_.Reserve(bags.items));
      factors = factors_.data();
    }
    GpuRows& gradient = pulled::StartGradientOnGpu(context);
    gpu::SumBagsOfGroups(context.InputData(4), gradient.width(), bags, factors,
                         pulled::GroupsOnGpu(context), scratch_, gradient.values());
  }

 private:
  gpu::Bags BagsOf(const LoDTensor& rows) { return finder_.Find(rows.lod(), LevelIn(rows.lod())); }

  GpuBagFinder finder_;
  gpu::Array<int32_t> largest_;
  gpu::Array<float> factors_;
  gpu::GroupScratch scratch_;
};

void StackOnGpu(KernelContext& context) { context.Output(0).CopyElementsFrom(context.Input(0)); }

HEDGEROW_REGISTER_KERNEL("sequence_pool", kGpu, float, &GpuPooling::Pool);
HEDGEROW_REGISTER_KERNEL("sequence_pool_grad", kGpu, float, &GpuPooling::PoolGrad);
HEDGEROW_REGISTER_KERNEL("pool_rows", kGpu, float, &GpuPooling::PoolRows);
HEDGEROW_REGISTER_KERNEL("pool_rows_grad", kGpu, float, &GpuPooling::PoolRowsGrad);
HEDGEROW_REGISTER_KERNEL("sequence_stack", kGpu, float, &StackOnGpu);

}  // namespace
}  // namespace hedgerow
