#include "kernels/cpu/sum_segments.h"

#include "kernels/cpu/unique.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sum_segments.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// Sums one strip of columns, one or two vectors wide, over all segments. The sums stay in
// registers. `item_at` maps a position in the segments to an item.
template <int kVectors, typename Tag, typename Offset, typename ItemAt>
HWY_INLINE void SumStrip(Tag tag, const Items items, const Offset* offsets, int64_t segments,
                         const ItemAt& item_at, int64_t column, float* HWY_RESTRICT out) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const float* HWY_RESTRICT rows = items.rows + column;
  for (int64_t s = 0; s < segments; ++s) {
    auto low = hn::Zero(tag);
    auto high = hn::Zero(tag);
    for (int64_t position = offsets[s]; position < offsets[s + 1]; ++position) {
      const int64_t item = item_at(position);
      const int64_t row = items.index == nullptr ? item : items.index[item];
      if (row == kNoRow) continue;
      const float* from = rows + row * items.width;
      auto first = hn::LoadU(tag, from);
      auto second = kVectors == 2 ? hn::LoadU(tag, from + lanes) : first;
      if (items.weights != nullptr) {
        const auto weight = hn::Set(tag, items.weights[item]);
        first = hn::Mul(first, weight);
        second = hn::Mul(second, weight);
      }
      low = hn::Add(low, first);
      high = hn::Add(high, second);
    }
    float* to = out + s * items.width + column;
    hn::StoreU(low, tag, to);
    if constexpr (kVectors == 2) hn::StoreU(high, tag, to + lanes);
  }
}

template <typename Offset, typename ItemAt>
HWY_INLINE void SumSegments(const Items& items, const Offset* offsets, int64_t segments,
                            const ItemAt& item_at, float* out) {
  ForEachStrip(items.width, [&](auto tag, auto pair, int64_t column) HWY_ATTR {
    SumStrip<pair ? 2 : 1>(tag, items, offsets, segments, item_at, column, out);
  });
}

}  // namespace

void SumRangesRun(const Items& items, const int64_t* offsets, int64_t segments, float* out) {
  SumSegments(items, offsets, segments, [](int64_t position) { return position; }, out);
}

void SumOrderedRun(const Items& items, const int32_t* offsets, const int32_t* order,
                   int64_t segments, float* out) {
  SumSegments(items, offsets, segments, [=](int64_t position) { return order[position]; }, out);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(SumRangesRun);
HWY_EXPORT(SumOrderedRun);

void SumRanges(const Items& items, const int64_t* offsets, int64_t segments, float* out) {
  HWY_DYNAMIC_DISPATCH(SumRangesRun)(items, offsets, segments, out);
}

void SumOrdered(const Items& items, const int32_t* offsets, const int32_t* order, int64_t segments,
                float* out) {
  HWY_DYNAMIC_DISPATCH(SumOrderedRun)(items, offsets, order, segments, out);
}

}  // namespace hedgerow::cpu
#endif
