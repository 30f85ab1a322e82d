#include "kernels/cpu/optimizer_update.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/optimizer_update.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

// Highway exports plain functions only, so each step needs its own.
#ifndef HEDGEROW_EACH_STEP
// clang-format off
#define HEDGEROW_EACH_STEP(DEFINE) \
  DEFINE(SgdStep) \
  DEFINE(AdagradStep) \
  DEFINE(RowAdagradStep) \
  DEFINE(AdamStep) \
  DEFINE(SharedAdamStep) \
  DEFINE(FtrlStep) \
  DEFINE(L2DecayStep) \
  DEFINE(L1DecayStep) \
  DEFINE(BoundsStep)
// clang-format on
#endif

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// The compiler vectorises the inlined step for this instruction set. Scalar rows get a copy with
// no loop around them.
template <typename Step>
HWY_INLINE void UpdateEach(const Step step, UpdateRows rows, int64_t width, float rate) {
  if (width == 1) {
    for (const math::UpdateRow& row : rows) step.Apply(row, 1, rate);
  } else {
    for (const math::UpdateRow& row : rows) step.Apply(row, width, rate);
  }
}

// Neighbouring rows mostly have the same count, and then share Adam's powers and divisions.
HWY_INLINE void UpdateEach(const math::AdamStep step, UpdateRows rows, int64_t width, float rate) {
  math::AdamFactors factors{};
  float counted = NAN;
  for (const math::UpdateRow& row : rows) {
    float& count = *row.state[2];
    if (count == counted) {
      count += 1;
    } else {
      counted = count;
      factors = step.CountStep(count, rate);
    }
    if (width == 1) {
      math::AdamStep::Descend(factors, row, 1);
    } else {
      math::AdamStep::Descend(factors, row, width);
    }
  }
}

}  // namespace

#define HEDGEROW_DEFINE_STEP(Step)                                                        \
  void Update##Step(const math::Step& step, UpdateRows rows, int64_t width, float rate) { \
    UpdateEach(step, rows, width, rate);                                                  \
  }
HEDGEROW_EACH_STEP(HEDGEROW_DEFINE_STEP)
#undef HEDGEROW_DEFINE_STEP

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

#define HEDGEROW_DISPATCH_STEP(Step)                                                \
  HWY_EXPORT(Update##Step);                                                         \
  void Update(const math::Step& step, UpdateRows rows, int64_t width, float rate) { \
    HWY_DYNAMIC_DISPATCH(Update##Step)(step, rows, width, rate);                    \
  }
HEDGEROW_EACH_STEP(HEDGEROW_DISPATCH_STEP)

}  // namespace hedgerow::cpu
#endif
