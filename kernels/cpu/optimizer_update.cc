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

// Whether `next` begins where `floats` elements from `row` end, and has taken `count` steps.
HWY_INLINE bool ContinuesAdam(const math::UpdateRow& row, int64_t floats, float count,
                              const math::UpdateRow& next) {
  return next.weights == row.weights + floats && next.gradient == row.gradient + floats &&
         next.state[0] == row.state[0] + floats && next.state[1] == row.state[1] + floats &&
         *next.state[2] == count;
}

// A dense parameter's rows adjoin and have equal counts. They share Adam's powers and divisions,
// and narrow ones fill whole vectors.
HWY_INLINE void UpdateEach(const math::AdamStep step, UpdateRows rows, int64_t width, float rate) {
  math::AdamFactors factors{};
  float counted = NAN;
  for (size_t i = 0; i < rows.size();) {
    const math::UpdateRow& first = rows[i++];
    if (*first.state[2] == counted) {
      *first.state[2] += 1;
    } else {
      counted = *first.state[2];
      factors = step.CountStep(*first.state[2], rate);
    }
    int64_t floats = width;
    for (; i < rows.size() && ContinuesAdam(first, floats, counted, rows[i]); floats += width) {
      *rows[i++].state[2] += 1;
    }
    if (floats == 1) {
      math::AdamStep::Descend(factors, first, 1);
    } else {
      math::AdamStep::Descend(factors, first, floats);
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
