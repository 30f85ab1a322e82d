#include "framework/cuda/gpu_table.h"
#include "framework/operator.h"
#include "framework/update/optimizer.h"
#include "kernels/cuda/optimizer_update.h"
#include "operators/cuda/gradient_values.h"
#include "operators/optimizer_settings.h"

namespace hedgerow {
namespace {

// All of an update on a GPU that does not depend on the optimizer's own step. For a table, it is
// the push.
class GpuUpdater {
 public:
  GpuUpdater(const char* type, const Attributes& attrs, bool step_decays)
      : optimizer_(Optimizers().Create({type, attrs})),
        decay_(optimizer_->Decay()),
        decoupled_(step_decays ? WeightDecay() : decay_),
        settings_(UpdateSettings::Read(attrs, decay_)) {}

  void Bind(KernelContext& context) {
    Variable& variable = context.ChangedVar(0);
    const bool table = variable.kind() == VarKind::kTable;
    for (const StateSpec& spec : optimizer_->State()) {
      const int slice = rows_.element_slices + rows_.row_slices;
      ++(spec.extent == StateSpec::Extent::kPerElement ? rows_.element_slices : rows_.row_slices);
      if (table) {
        const RowLayout& layout = variable.OnGpu<GpuTable>().host().layout();
        rows_.offsets[slice] = static_cast<int32_t>(layout.OffsetOf(spec.name));
      } else {
        rows_.slices[slice] = variable.parameter().state(spec.name).values.data();
      }
    }
    if (table) return;
    Parameter& parameter = variable.parameter();
    // Without state for each row, the rows are one, which suits wide loads more often.
    rows_.extent = {rows_.row_slices > 0 ? parameter.height() : 1};
    rows_.width = parameter.value().size() / rows_.extent.capacity;
    rows_.weights = parameter.value().data();
  }

 protected:
  gpu::UpdateExtras Extras(const KernelContext& context) const {
    return {settings_.rate.At(context.run().step),
            {decoupled_.l2},
            {decoupled_.l1},
            settings_.bounds.value_or(math::BoundsStep())};
  }

  const gpu::UpdateRows& Rows(const KernelContext& context, float rate) {
    const Variable& gradient = context.InputVar(1);
    rows_.gradient = Clipped(ValuesOnGpu(gradient));
    if (context.InputVar(0).kind() == VarKind::kTable) {
      Locate(context.ChangedVar(0).OnGpu<GpuTable>(), gradient.OnGpu<GpuRows>(), rate);
    }
    return rows_;
  }

 private:
  const float* Clipped(gpu::Values gradient) {
    if (!settings_.clip_norm && !settings_.clip_value) return gradient.data;
    gpu::Clipping clipping{nullptr, settings_.clip_norm.value_or(INFINITY),
                           settings_.clip_value.value_or(INFINITY)};
    if (settings_.clip_norm) {
      norm_.Start();
      norm_.Add(gradient);
      norm_.Store(norm_value_.Reserve(1));
      clipping.norm = norm_value_.data();
    }
    gpu::Clip(gradient, clipping, clipped_.Reserve(gradient.rows.capacity * gradient.width));
    return clipped_.data();
  }

  void Locate(GpuTable& table, const GpuRows& gradient, float rate) {
    rows_.extent = gradient.extent();
    rows_.width = gradient.width();
    rows_.located = table.RowsToChange(gradient, probed_);
    rows_.decay_offset = table.format().decay_offset;
    rows_.before = math::DecayStamp::Of(table.clock().decay);
    if (decay_.active()) table.SetDecay(table.clock().decay.After(rate, decay_.l1, decay_.l2));
    rows_.after = math::DecayStamp::Of(table.clock().decay);
  }

  std::unique_ptr<Optimizer> optimizer_;
  WeightDecay decay_;
  WeightDecay decoupled_;
  UpdateSettings settings_;
  gpu::UpdateRows rows_ = {};

  gpu::Array<float*> probed_;
  GpuNorm norm_;
  gpu::Array<float> norm_value_;
  gpu::Array<float> clipped_;
};

template <typename Step, const char* kType>
class GpuOptimizer : public GpuUpdater {
 public:
  explicit GpuOptimizer(const Attributes& attrs)
      : GpuUpdater(kType, attrs, requires(Step step) { step.l2; }), step_(ReadStep<Step>(attrs)) {}

  void Run(KernelContext& context) {
    const gpu::UpdateExtras extras = Extras(context);
    gpu::Update(step_, Rows(context, extras.rate), extras);
  }

 private:
  Step step_;
};

#define REGISTER_GPU_OPTIMIZER(type, Step) \
  constexpr char k##Step[] = type;         \
  HEDGEROW_REGISTER_KERNEL(type, kGpu, float, &GpuOptimizer<math::Step, k##Step>::Run)

REGISTER_GPU_OPTIMIZER("sgd", SgdStep);
REGISTER_GPU_OPTIMIZER("adagrad", AdagradStep);
REGISTER_GPU_OPTIMIZER("row_adagrad", RowAdagradStep);
REGISTER_GPU_OPTIMIZER("adam", AdamStep);
REGISTER_GPU_OPTIMIZER("shared_adam", SharedAdamStep);
REGISTER_GPU_OPTIMIZER("ftrl", FtrlStep);

}  // namespace
}  // namespace hedgerow
