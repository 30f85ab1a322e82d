#include "kernels/cpu/optimizer_update.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/optimizer_update.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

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

}  // namespace

void UpdateSgd(const math::SgdStep& step, UpdateRows rows, int64_t width, float rate) {
  UpdateEach(step, rows, width, rate);
}

void UpdateAdagrad(const math::AdagradStep& step, UpdateRows rows, int64_t width, float rate) {
  UpdateEach(step, rows, width, rate);
}

void UpdateAdam(const math::AdamStep& step, UpdateRows rows, int64_t width, float rate) {
  UpdateEach(step, rows, width, rate);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(UpdateSgd);
HWY_EXPORT(UpdateAdagrad);
HWY_EXPORT(UpdateAdam);

void Update(const math::SgdStep& step, UpdateRows rows, int64_t width, float rate) {
  HWY_DYNAMIC_DISPATCH(UpdateSgd)(step, rows, width, rate);
}

void Update(const math::AdagradStep& step, UpdateRows rows, int64_t width, float rate) {
  HWY_DYNAMIC_DISPATCH(UpdateAdagrad)(step, rows, width, rate);
}

void Update(const math::AdamStep& step, UpdateRows rows, int64_t width, float rate) {
  HWY_DYNAMIC_DISPATCH(UpdateAdam)(step, rows, width, rate);
}

}  // namespace hedgerow::cpu
#endif
