#pragma once

#include <cstdint>

#include "kernels/gpu/gpu.h"
#include "kernels/math/lazy_decay.h"
#include "kernels/math/optimizer_steps.h"

namespace hedgerow::gpu {

// The rows that an optimizer steps, of a table or of a dense parameter.
struct UpdateRows {
  Extent extent;
  int64_t width;
  const float* gradient;
  // The slices of state that are per element come first, and those per row after them.
  int element_slices;
  int row_slices;

  // A table's rows, each null for none, and the offsets of the slices in them.
  float* const* located;
  int32_t offsets[math::kMaxOptimizerSlices];
  // The offset of the stamp of lazy decay, or 0 if there is none. Rows catch up with `before`, and
  // are stamped with `after`.
  int64_t decay_offset;
  math::DecayStamp before;
  math::DecayStamp after;

  // If `located` is null, a dense parameter's weights and slices.
  float* weights;
  float* slices[math::kMaxOptimizerSlices];
};

// The decay and the bounds that are applied before and after an optimizer's own step.
struct UpdateExtras {
  float rate;
  math::L2DecayStep before;
  math::L1DecayStep after;
  math::BoundsStep bounds;
};

// Reads and writes each weight and its state once. Step is one of math's optimizer steps.
template <typename Step>
void Update(const Step& step, const UpdateRows& rows, const UpdateExtras& extras);

}  // namespace hedgerow::gpu
