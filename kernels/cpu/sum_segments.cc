#include "kernels/cpu/sum_segments.h"

#include <algorithm>

#include "kernels/cpu/prefetch.h"
#include "kernels/cpu/unique.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sum_segments.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// The sums of one strip of columns, one or two vectors wide, over the positions [begin, end). They
// stay in registers. add_term(position, add) calls add(strip of the row, item), or not for no row.
template <bool kPair, bool kWeighted, typename Tag, typename AddTerm>
HWY_INLINE void SumStrip(Tag tag, int64_t second, const float* weights, int64_t begin, int64_t end,
                         const AddTerm& add_term, float* HWY_RESTRICT out) {
  auto low = hn::Zero(tag);
  auto high = hn::Zero(tag);
  for (int64_t position = begin; position < end; ++position) {
    add_term(position, [&](const float* from, int64_t item) HWY_ATTR {
      const auto term = [&](int64_t at) HWY_ATTR {
        const auto values = hn::LoadU(tag, from + at);
        return kWeighted ? hn::Mul(values, hn::Set(tag, weights[item])) : values;
      };
      low = hn::Add(low, term(0));
      high = hn::Add(high, term(second));
    });
  }
  hn::StoreU(low, tag, out);
  if constexpr (kPair) hn::StoreU(high, tag, out + second);
}

// `item_at` maps a position in the segments to an item.
template <bool kWeighted, typename Offset, typename ItemAt>
HWY_INLINE void SumSegments(const Items items, const Offset* offsets, int64_t segments,
                            const ItemAt& item_at, float* out) {
  ForEachStrip(items.width, [&](auto tag, auto pair, int64_t column, int64_t second) HWY_ATTR {
    const auto add_term = [&](int64_t position, const auto& add) HWY_ATTR {
      const int64_t item = item_at(position);
      const int64_t row = items.index == nullptr ? item : items.index[item];
      if (row != kNoRow) add(items.rows + row * items.width + column, item);
    };
    for (int64_t s = 0; s < segments; ++s) {
      SumStrip<pair, kWeighted>(tag, second, items.weights, offsets[s], offsets[s + 1], add_term,
                                out + s * items.width + column);
    }
  });
}

// A bag at a time, so that a row's lines are fetched together.
template <bool kWeighted>
HWY_INLINE void SumScatteredBags(const Items items, const ScatteredRows rows, Bags bags,
                                 float* out) {
  constexpr int64_t kItemsAhead = 32;
  const int64_t last_item = bags.offsets[bags.count] - 1;
  for (int64_t b = 0; b < bags.count; ++b) {
    ForEachStrip(items.width, [&](auto tag, auto pair, int64_t column, int64_t second) HWY_ATTR {
      const auto add_term = [&](int64_t item, const auto& add) HWY_ATTR {
        const int64_t later = items.index[std::min(item + kItemsAhead, last_item)];
        if (later != kNoRow) {
          PrefetchRange(reinterpret_cast<uintptr_t>(rows.addresses[later]) + column * sizeof(float),
                        (second + hn::Lanes(tag)) * sizeof(float));
        }
        if (items.index[item] == kNoRow) return;
        const float* row = rows.addresses[items.index[item]];
        add((row != nullptr ? row : rows.in_place_of_null) + column, item);
      };
      SumStrip<pair, kWeighted>(tag, second, items.weights, bags.offsets[b], bags.offsets[b + 1],
                                add_term, out + b * items.width + column);
    });
  }
}

}  // namespace

void SumRangesRun(const Items& items, const int64_t* offsets, int64_t segments, float* out) {
  const auto item_at = [](int64_t position) { return position; };
  if (items.weights != nullptr) return SumSegments<true>(items, offsets, segments, item_at, out);
  SumSegments<false>(items, offsets, segments, item_at, out);
}

void SumScatteredRun(const Items& items, ScatteredRows rows, Bags bags, float* out) {
  if (items.weights != nullptr) return SumScatteredBags<true>(items, rows, bags, out);
  SumScatteredBags<false>(items, rows, bags, out);
}

void SumOrderedRun(const Items& items, const int32_t* offsets, const int32_t* order,
                   int64_t segments, float* out) {
  const auto item_at = [=](int64_t position) { return order[position]; };
  if (items.weights != nullptr) return SumSegments<true>(items, offsets, segments, item_at, out);
  SumSegments<false>(items, offsets, segments, item_at, out);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(SumRangesRun);
HWY_EXPORT(SumScatteredRun);
HWY_EXPORT(SumOrderedRun);

void SumScattered(const Items& items, ScatteredRows rows, Bags bags, float* out) {
  HWY_DYNAMIC_DISPATCH(SumScatteredRun)(items, rows, bags, out);
}

void SumRanges(const Items& items, const int64_t* offsets, int64_t segments, float* out) {
  HWY_DYNAMIC_DISPATCH(SumRangesRun)(items, offsets, segments, out);
}

void SumOrdered(const Items& items, const int32_t* offsets, const int32_t* order, int64_t segments,
                float* out) {
  HWY_DYNAMIC_DISPATCH(SumOrderedRun)(items, offsets, order, segments, out);
}

}  // namespace hedgerow::cpu
#endif
