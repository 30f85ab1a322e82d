#include "kernels/cuda/gradients.h"
#include "kernels/cuda/groups.h"
#include "kernels/cuda/pool.h"
#include "operators/cuda/pulled_rows.h"
#include "operators/sparse/row_reader.h"

namespace hedgerow {
namespace {

// Keys and Offsets have room for as many keys as ids, as the host never learns their number.
class GpuUniqueKeys {
 public:
  explicit GpuUniqueKeys(const Attributes& attrs) : padding_(PaddingOf(attrs)) {}

  void Run(KernelContext& context) {
    const LoDTensor& ids = context.Input(0);
    LoDTensor& keys = context.Output(0);
    LoDTensor& offsets = context.Output(2);
    keys.Resize({ids.size()});
    offsets.Resize({ids.size() + 1});
    gpu::Unique(ids.data<uint64_t>(), {ids.size()}, padding_,
                {keys.data<uint64_t>(), context.Output(1).data<int32_t>(), offsets.data<int32_t>(),
                 context.HasOutput(3) ? context.Output(3).data<int32_t>() : nullptr},
                scratch_);
  }

 private:
  std::optional<uint64_t> padding_;
  gpu::UniqueScratch scratch_;
};

void GatherRowsOnGpu(KernelContext& context) {
  gpu::Gather(pulled::ItemsOnGpu(context), context.Input(1).size(), context.OutputData(0));
}

class GpuGatherRowsGrad {
 public:
  void Run(KernelContext& context) {
    GpuRows& gradient = pulled::StartGradientOnGpu(context);
    gpu::SumGroups(context.InputData(4), gradient.width(), pulled::GroupsOnGpu(context), scratch_,
                   gradient.values());
  }

 private:
  gpu::GroupScratch scratch_;
};

void SplitRowsOnGpu(KernelContext& context) {
  const auto& whole = context.InputVar(0).OnGpu<const GpuRows>();
  int64_t column = 0;
  for (size_t i = 0; i < context.OutputCount(); ++i) {
    auto& part = context.OutputVar(i).OnGpu<GpuRows>();
    part.ShareKeysWith(whole);
    if (part.extent().capacity == 0) continue;
    gpu::CopyRowColumns(whole.values() + column, whole.width(), part.values(), part.width(),
                        part.extent(), part.width());
    column += part.width();
  }
}

void SplitRowsGradOnGpu(KernelContext& context) {
  GpuRows& whole = pulled::StartGradientOnGpu(context);
  int64_t column = 0;
  for (size_t i = 1; i < context.InputCount() && whole.extent().capacity > 0; ++i) {
    const auto& part = context.InputVar(i).OnGpu<const GpuRows>();
    gpu::CopyRowColumns(part.values(), part.width(), whole.values() + column, whole.width(),
                        whole.extent(), part.width());
    column += part.width();
  }
}

HEDGEROW_REGISTER_KERNEL("unique_keys", kGpu, int64_t, &GpuUniqueKeys::Run);
HEDGEROW_REGISTER_KERNEL("gather_rows", kGpu, float, &GatherRowsOnGpu);
HEDGEROW_REGISTER_KERNEL("gather_rows_grad", kGpu, float, &GpuGatherRowsGrad::Run);
HEDGEROW_REGISTER_KERNEL("split_rows", kGpu, float, &SplitRowsOnGpu);
HEDGEROW_REGISTER_KERNEL("split_rows_grad", kGpu, float, &SplitRowsGradOnGpu);

}  // namespace
}  // namespace hedgerow
