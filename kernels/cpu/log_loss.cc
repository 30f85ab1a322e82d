#include "kernels/cpu/log_loss.h"

#include "kernels/cpu/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/log_loss.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

// max(z, 0) - z y + ln(1 + exp(-|z|)), in which nothing overflows.
void LogLossBlock(const float* logits, const float* labels, int64_t n, float* losses) {
  const auto loss = [](Vector z, Vector y) HWY_ATTR {
    const Floats tag;
    const Vector decay = hn::Exp(tag, hn::Max(hn::Neg(hn::Abs(z)), hn::Set(tag, -110)));
    const Vector hinge = hn::NegMulAdd(z, y, hn::Max(z, hn::Zero(tag)));
    return hn::Add(hinge, hn::Log1p(tag, decay));
  };
  Map(n, losses, loss, logits, labels);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(LogLossBlock);

void LogLoss(const float* logits, const float* labels, int64_t n, float* losses) {
  ParallelBlocks(n, kTaskElements, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(LogLossBlock)(logits + begin, labels + begin, end - begin, losses + begin);
  });
}

}  // namespace hedgerow::cpu
#endif
