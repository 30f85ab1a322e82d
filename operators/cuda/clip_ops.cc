#include "framework/operator.h"
#include "operators/cuda/gradient_values.h"

namespace hedgerow {
namespace {

class GpuGlobalNorm {
 public:
  void Run(KernelContext& context) {
    norm_.Start();
    for (size_t i = 0; i < context.InputCount(); ++i) norm_.Add(ValuesOnGpu(context.InputVar(i)));
    norm_.Store(context.OutputData(0));
  }

 private:
  GpuNorm norm_;
};

class GpuClipByNorm {
 public:
  explicit GpuClipByNorm(const Attributes& attrs) : max_norm_(attrs.Get<double>("max_norm")) {}

  void Run(KernelContext& context) const {
    const Variable& x = context.InputVar(0);
    Variable& out = context.OutputVar(0);
    const bool sparse = x.kind() == VarKind::kSelectedRows;
    if (sparse) out.OnGpu<GpuRows>().ShareKeysWith(x.OnGpu<GpuRows>());
    gpu::Clip(ValuesOnGpu(x), {context.InputData(1), max_norm_, INFINITY},
              sparse ? out.OnGpu<GpuRows>().values() : out.tensor().data());
  }

 private:
  double max_norm_;
};

HEDGEROW_REGISTER_KERNEL("global_norm", kGpu, float, &GpuGlobalNorm::Run);
HEDGEROW_REGISTER_KERNEL("clip_by_norm", kGpu, float, &GpuClipByNorm::Run);

}  // namespace
}  // namespace hedgerow
