#include "kernels/cuda/standardize.h"
#include "operators/rank_counts.h"
#include "operators/standardization.h"

namespace hedgerow {
namespace {

// Where several ranks share a batch, the moments of columns are those of the whole batch.
template <bool kColumns>
class GpuStandardize : public StandardizationPorts {
 public:
  using StandardizationPorts::StandardizationPorts;

  void Forward(KernelContext& context) {
    const math::Standardization in = InputOf(context);
    WithMoments(context, [&](const gpu::MomentGroups& groups, math::Moments moments, bool own) {
      gpu::Standardize(in, kColumns, moments, context.InputData(2), context.OutputData(0));
      if (kColumns && own) gpu::FollowBatch(RunningOf(context), in.width, moments, groups.count);
    });
  }

  void Backward(KernelContext& context) {
    WithMoments(context, [&](const gpu::MomentGroups& groups, math::Moments moments, bool own) {
      standardizer_.Backward(InputOf(context), groups, moments, own, context.InputData(2),
                             GradsOf(context));
    });
  }

 private:
  void WithMoments(const KernelContext& context,
                   FunctionRef<void(const gpu::MomentGroups&, math::Moments, bool)> use) {
    const math::Standardization in = InputOf(context);
    Exchange* exchange = kColumns ? context.exchange() : nullptr;
    int64_t count = kColumns ? in.rows : in.width;
    if (exchange != nullptr) {
      rows_.Gather(*exchange, count);
      count = rows_.Sum();
    }
    const auto add_up = [&](float* addends, int64_t n) {
      if (exchange != nullptr) exchange->AllReduce(addends, n, addends);
    };
    const gpu::MomentGroups groups{kColumns, count, add_up};
    const bool own = !kColumns || UsesOwnMoments(context, count);
    use(groups, own ? standardizer_.MomentsOf(in, groups) : StoredMoments(context), own);
  }

  gpu::Standardizer standardizer_;
  RankCounts rows_;
};

HEDGEROW_REGISTER_KERNEL("standardize_columns", kGpu, float, &GpuStandardize<true>::Forward);
HEDGEROW_REGISTER_KERNEL("standardize_columns_grad", kGpu, float, &GpuStandardize<true>::Backward);
HEDGEROW_REGISTER_KERNEL("standardize_rows", kGpu, float, &GpuStandardize<false>::Forward);
HEDGEROW_REGISTER_KERNEL("standardize_rows_grad", kGpu, float, &GpuStandardize<false>::Backward);

}  // namespace
}  // namespace hedgerow
