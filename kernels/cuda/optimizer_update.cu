// A thread steps a pack of a row as if it were a whole row, in its registers, with a copy of the
// state that the row has once. A second kernel then steps that state.
#include "kernels/cuda/optimizer_update.h"

#include "kernels/cuda/launch.h"

namespace hedgerow::gpu {
namespace {

constexpr int kSlices = math::kMaxOptimizerSlices;

// Null weights stand for a key with no row.
HEDGEROW_DEVICE math::UpdateRow Locate(const UpdateRows& rows, int64_t j) {
  math::UpdateRow row{rows.located != nullptr ? rows.located[j] : rows.weights + j * rows.width,
                      rows.gradient + j * rows.width,
                      {}};
  for (int s = 0; s < kSlices; ++s) {
    if (row.weights == nullptr || s >= rows.element_slices + rows.row_slices) continue;
    row.state[s] = rows.located != nullptr
                       ? row.weights + rows.offsets[s]
                       : rows.slices[s] + (s < rows.element_slices ? j * rows.width : j);
  }
  return row;
}

template <int kLanes, typename Step>
HEDGEROW_DEVICE void StepPack(const Step& step, const UpdateRows& rows, const UpdateExtras& extras,
                              const math::UpdateRow& row, int64_t at) {
  Pack<kLanes> weights = Load<kLanes>(row.weights + at);
  const Pack<kLanes> gradient = Load<kLanes>(row.gradient + at);
  Pack<kLanes> state[kSlices] = {};
  math::UpdateRow held{weights.lane, gradient.lane, {}};
  for (int s = 0; s < kSlices; ++s) {
    held.state[s] = state[s].lane;
    if (s < rows.element_slices) {
      state[s] = Load<kLanes>(row.state[s] + at);
    } else if (s < rows.element_slices + rows.row_slices) {
      state[s].lane[0] = *row.state[s];
    }
  }
  if (rows.decay_offset != 0) {
    math::CatchUp(weights.lane, kLanes, row.weights + rows.decay_offset, rows.before, weights.lane);
  }
  if (extras.before.l2 != 0) extras.before.Apply(held, kLanes, extras.rate);
  step.Apply(held, kLanes, extras.rate);
  if (extras.after.l1 != 0) extras.after.Apply(held, kLanes, extras.rate);
  extras.bounds.Apply(held, kLanes, extras.rate);
  Store(row.weights + at, weights);
  for (int s = 0; s < kSlices; ++s) {
    if (s < rows.element_slices) Store(row.state[s] + at, state[s]);
  }
}

template <int kLanes, typename Step>
void StepPacks(const Step& step, const UpdateRows& rows, const UpdateExtras& extras) {
  Launch(
      rows.extent, rows.width / kLanes, HEDGEROW_BODY(int64_t j, int64_t part) {
        const math::UpdateRow row = Locate(rows, j);
        if (row.weights != nullptr) StepPack<kLanes>(step, rows, extras, row, part * kLanes);
      });
}

template <typename Step>
HEDGEROW_DEVICE void StepRowState(const Step& step, const math::UpdateRow& row, int64_t width) {
  if constexpr (requires { step.ApplyToRowState(row, width); }) step.ApplyToRowState(row, width);
}

template <typename Step>
void CloseRows(const Step& step, const UpdateRows& rows) {
  Launch(
      rows.extent, HEDGEROW_BODY(int64_t j) {
        const math::UpdateRow row = Locate(rows, j);
        if (row.weights == nullptr) return;
        StepRowState(step, row, rows.width);
        if (rows.decay_offset == 0) return;
        for (int i = 0; i < math::DecayStamp::kFloats; ++i) {
          row.weights[rows.decay_offset + i] = rows.after.parts[i];
        }
      });
}

}  // namespace

template <typename Step>
void Update(const Step& step, const UpdateRows& rows, const UpdateExtras& extras) {
  // A table aligns the rows of any width that is a multiple of a pack.
  bool wide = IsAlignedForWidePacks({rows.gradient, rows.weights}, {rows.width});
  for (int s = 0; s < rows.element_slices; ++s)
    wide &= IsAlignedForWidePacks({rows.slices[s]}, {rows.offsets[s]});
  (wide ? StepPacks<kWide, Step> : StepPacks<1, Step>)(step, rows, extras);
  if (rows.row_slices > 0 || rows.decay_offset != 0) CloseRows(step, rows);
}

template void Update(const math::SgdStep&, const UpdateRows&, const UpdateExtras&);
template void Update(const math::AdagradStep&, const UpdateRows&, const UpdateExtras&);
template void Update(const math::RowAdagradStep&, const UpdateRows&, const UpdateExtras&);
template void Update(const math::AdamStep&, const UpdateRows&, const UpdateExtras&);
template void Update(const math::SharedAdamStep&, const UpdateRows&, const UpdateExtras&);
template void Update(const math::FtrlStep&, const UpdateRows&, const UpdateExtras&);

}  // namespace hedgerow::gpu
