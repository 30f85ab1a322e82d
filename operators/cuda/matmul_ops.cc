#include "framework/operator.h"
#include "kernels/cuda/gemm.h"

namespace hedgerow {
namespace {

// Both `matmul` and `fused_fc`, each of which lacks the other's attributes.
class GpuProduct {
 public:
  explicit GpuProduct(const Attributes& attrs)
      : transpose_x_(IsSet(attrs, "transpose_x")),
        transpose_y_(IsSet(attrs, "transpose_y")),
        relu_(IsSet(attrs, "relu")) {}

  void Run(KernelContext& context) {
    const Shape& out = context.Output(0).shape();
    multiplier_.Gemm({context.InputData(0), transpose_x_}, {context.InputData(1), transpose_y_},
                     out[0], out[1], context.Input(0).shape()[transpose_x_ ? 0 : 1],
                     context.OutputData(0), {context.InputData(2), relu_});
  }

 private:
  static bool IsSet(const Attributes& attrs, const char* name) {
    return attrs.Find(name) != nullptr && attrs.Get<bool>(name);
  }

  bool transpose_x_;
  bool transpose_y_;
  bool relu_;
  gpu::Multiplier multiplier_;
};

HEDGEROW_REGISTER_KERNEL("matmul", kGpu, float, &GpuProduct::Run);
HEDGEROW_REGISTER_KERNEL("fused_fc", kGpu, float, &GpuProduct::Run);

}  // namespace
}  // namespace hedgerow
