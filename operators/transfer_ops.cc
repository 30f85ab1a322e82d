// The copies that the placement pass puts between the host and a GPU. They need only a queue, so
// they are not part of the CUDA module.
#include "framework/gpu/gpu_rows.h"
#include "framework/operator.h"

namespace hedgerow {
namespace {

template <Device kTo>
struct Transfer {
  static void Describe(OpMaker& maker) {
    maker.AddComment(kTo == Device::kGpu ? "Copies to the GPU." : "Copies to the host, and waits.");
    maker.Internal();
    if (kTo == Device::kGpu) maker.MayRunAhead();
    if (kTo == Device::kCpu) maker.Declare(OpTrait::kWritesToHost);
    maker.AddInput("X", "In the other place.")
        .Kinds({VarKind::kTensor, VarKind::kSelectedRows})
        .AnyType();
    maker.AddOutput("Out", "The same values.");
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }

  static void Run(KernelContext& context) {
    if (context.InputVar(0).kind() == VarKind::kTensor) {
      context.Output(0).CopyElementsFrom(context.Input(0));
    } else if (kTo == Device::kGpu) {
      context.OutputVar(0).OnGpu<GpuRows>().Upload(context.InputVar(0).rows());
    } else {
      context.InputVar(0).OnGpu<GpuRows>().Download(context.OutputVar(0).rows());
    }
  }
};

#define REGISTER_TRANSFER(type, to)                                          \
  HEDGEROW_REGISTER_OPERATOR(type, Transfer<Device::to>);                    \
  HEDGEROW_REGISTER_KERNEL(type, kGpu, float, &Transfer<Device::to>::Run);   \
  HEDGEROW_REGISTER_KERNEL(type, kGpu, int32_t, &Transfer<Device::to>::Run); \
  HEDGEROW_REGISTER_KERNEL(type, kGpu, int64_t, &Transfer<Device::to>::Run)

REGISTER_TRANSFER("to_gpu", kGpu);
REGISTER_TRANSFER("to_host", kCpu);

}  // namespace
}  // namespace hedgerow
