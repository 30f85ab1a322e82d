#include <algorithm>
#include <cmath>

#include "framework/operator.h"
#include "kernels/cpu/reduce.h"
#include "operators/bad_values.h"

namespace hedgerow {
namespace {

struct CheckFinite {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Stops the run if X holds a NaN or an infinity. `train { }` checks the loss with it before "
        "any update.");
    maker.AddInput("X", "A tensor of any shape.").NoGradient();
    maker.HasSideEffects();
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& /*context*/) {}

  static void Run(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    if (cpu::AllFinite(x.data(), x.size())) return;
    const bool nan =
        std::any_of(x.data(), x.data() + x.size(), [](float value) { return std::isnan(value); });
    ThrowDiverged(context.InputName(0), nan, context.run().step);
  }
};

HEDGEROW_REGISTER_OPERATOR("check_finite", CheckFinite);
HEDGEROW_REGISTER_KERNEL("check_finite", kCpu, float, &CheckFinite::Run);

}  // namespace
}  // namespace hedgerow
