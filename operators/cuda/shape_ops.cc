#include "framework/operator.h"
#include "kernels/cuda/copy.h"
#include "kernels/cuda/elementwise.h"

// Operators that only move or repeat elements.
namespace hedgerow {
namespace {

void ViewOnGpu(KernelContext& context) { context.Output(0).CopyElementsFrom(context.Input(0)); }

void BroadcastLikeOnGpu(KernelContext& context) {
  gpu::Broadcast(context.InputData(0), context.Input(0).shape().dims(), context.OutputData(0),
                 context.Output(0).shape().dims());
}

class GpuFillLike {
 public:
  explicit GpuFillLike(const Attributes& attrs) : value_(attrs.Get<float>("value")) {}

  void Run(KernelContext& context) const {
    gpu::FillFloats(value_, context.Output(0).size(), context.OutputData(0));
  }

 private:
  float value_;
};

// A whole and its parts have a row for each index of the axes before theirs.
class GpuAlongAxis {
 public:
  explicit GpuAlongAxis(const Attributes& attrs) : axis_(attrs.Get<int64_t>("axis")) {}

  void Concat(KernelContext& context) const {
    LoDTensor& whole = context.Output(0);
    if (whole.size() == 0) return;
    const int64_t rows = RowsOf(whole);
    gpu::BandCopier copier(rows);
    std::byte* to = whole.raw();
    for (size_t i = 0; i < context.InputCount(); ++i) {
      const int64_t bytes = context.Input(i).bytes() / rows;
      copier.Add({context.Input(i).raw(), bytes, to, whole.bytes() / rows, bytes});
      to += bytes;
    }
    copier.Flush();
  }

  // Also the gradient of `concat`, whose further inputs have the shapes of the parts that it skips.
  void Split(KernelContext& context) const {
    const LoDTensor& whole = context.Input(0);
    if (whole.size() == 0) return;
    const int64_t rows = RowsOf(whole);
    gpu::BandCopier copier(rows);
    const std::byte* from = whole.raw();
    for (size_t i = 0; i < context.OutputCount(); ++i) {
      const bool wanted = context.HasOutput(i);
      const int64_t bytes = (wanted ? context.Output(i) : context.Input(i + 1)).bytes() / rows;
      if (wanted) copier.Add({from, whole.bytes() / rows, context.Output(i).raw(), bytes, bytes});
      from += bytes;
    }
    copier.Flush();
  }

 private:
  int64_t RowsOf(const LoDTensor& whole) const {
    return whole.shape().Product(0, whole.shape().Axis(axis_));
  }

  int64_t axis_;
};

#define REGISTER_GPU_FOR_ANY_TYPE(type, kernel)        \
  HEDGEROW_REGISTER_KERNEL(type, kGpu, float, kernel); \
  HEDGEROW_REGISTER_KERNEL(type, kGpu, int64_t, kernel)

REGISTER_GPU_FOR_ANY_TYPE("assign", &ViewOnGpu);
REGISTER_GPU_FOR_ANY_TYPE("flatten", &ViewOnGpu);
REGISTER_GPU_FOR_ANY_TYPE("reshape", &ViewOnGpu);
REGISTER_GPU_FOR_ANY_TYPE("reshape_like", &ViewOnGpu);
REGISTER_GPU_FOR_ANY_TYPE("fill_like", &GpuFillLike::Run);
HEDGEROW_REGISTER_KERNEL("fill", kGpu, float, &GpuFillLike::Run);
REGISTER_GPU_FOR_ANY_TYPE("concat", &GpuAlongAxis::Concat);
REGISTER_GPU_FOR_ANY_TYPE("split", &GpuAlongAxis::Split);
HEDGEROW_REGISTER_KERNEL("concat_grad", kGpu, float, &GpuAlongAxis::Split);
HEDGEROW_REGISTER_KERNEL("broadcast_like", kGpu, float, &BroadcastLikeOnGpu);

}  // namespace
}  // namespace hedgerow
