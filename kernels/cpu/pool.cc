#include "kernels/cpu/pool.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/unique.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pool.cc"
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

void SumOrdered(const Items& items, const int32_t* offsets, const int32_t* order, int64_t segments,
                float* out) {
  HWY_DYNAMIC_DISPATCH(SumOrderedRun)(items, offsets, order, segments, out);
}

namespace {

using math::WeightOf;

void ScaleSums(PoolMode mode, Bags bags, int64_t width, float* sums) {
  if (mode == PoolMode::kSum) return;
  for (int64_t b = 0; b < bags.count; ++b) {
    const float factor = BagFactor(mode, bags.offsets[b + 1] - bags.offsets[b]);
    for (int64_t j = 0; j < width; ++j) sums[b * width + j] *= factor;
  }
}

void MaxBag(const Items& items, int64_t begin, int64_t end, float* out) {
  for (int64_t j = 0; j < items.width; ++j) {
    out[j] = begin == end ? 0 : ValueOf(items, LargestItem(items, begin, end, j), j);
  }
}

void MaxBagGrad(const Items& items, int64_t begin, int64_t end, const float* grad, float* rows_grad,
                float* weights_grad) {
  if (begin == end) return;
  const int64_t width = items.width;
  if (rows_grad != nullptr) std::fill(rows_grad + begin * width, rows_grad + end * width, 0.0F);
  if (weights_grad != nullptr) std::fill(weights_grad + begin, weights_grad + end, 0.0F);
  for (int64_t j = 0; j < width; ++j) {
    const int64_t i = LargestItem(items, begin, end, j);
    if (rows_grad != nullptr) rows_grad[i * width + j] = grad[j] * WeightOf(items.weights, i);
    if (weights_grad != nullptr) weights_grad[i] += grad[j] * items.rows[i * width + j];
  }
}

void SumBagGrad(float factor, const Items& items, int64_t begin, int64_t end, const float* grad,
                float* rows_grad, float* weights_grad) {
  const int64_t width = items.width;
  for (int64_t i = begin; i < end; ++i) {
    if (rows_grad != nullptr) {
      const float item_factor = factor * WeightOf(items.weights, i);
      for (int64_t j = 0; j < width; ++j) rows_grad[i * width + j] = grad[j] * item_factor;
    }
    if (weights_grad != nullptr) {
      float dot = 0;
      for (int64_t j = 0; j < width; ++j) dot += grad[j] * items.rows[i * width + j];
      weights_grad[i] = dot * factor;
    }
  }
}

}  // namespace

void Pool(PoolMode mode, const Items& items, Bags bags, float* out) {
  const int64_t width = items.width;
  const int64_t* offsets = bags.offsets;
  ParallelSegments(offsets, bags.count, width, [&](int64_t begin, int64_t end) {
    if (mode == PoolMode::kMax) {
      for (int64_t b = begin; b < end; ++b) {
        MaxBag(items, offsets[b], offsets[b + 1], out + b * width);
      }
      return;
    }
    const auto sum = HWY_DYNAMIC_DISPATCH(SumRangesRun);
    sum(items, offsets + begin, end - begin, out + begin * width);
    ScaleSums(mode, {offsets + begin, end - begin}, width, out + begin * width);
  });
}

void Pool(PoolMode mode, const Items& items, ScatteredRows rows, Bags bags, float* out) {
  ParallelSegments(bags.offsets, bags.count, items.width, [&](int64_t begin, int64_t end) {
    const Bags own{bags.offsets + begin, end - begin};
    HWY_DYNAMIC_DISPATCH(SumScatteredRun)(items, rows, own, out + begin * items.width);
    ScaleSums(mode, own, items.width, out + begin * items.width);
  });
}

void PoolGrad(PoolMode mode, const Items& items, Bags bags, const float* out_grad, float* rows_grad,
              float* weights_grad) {
  ParallelSegments(bags.offsets, bags.count, items.width, [&](int64_t first, int64_t last) {
    for (int64_t b = first; b < last; ++b) {
      const int64_t begin = bags.offsets[b];
      const int64_t end = bags.offsets[b + 1];
      const float* grad = out_grad + b * items.width;
      if (mode == PoolMode::kMax) {
        MaxBagGrad(items, begin, end, grad, rows_grad, weights_grad);
      } else {
        SumBagGrad(BagFactor(mode, end - begin), items, begin, end, grad, rows_grad, weights_grad);
      }
    }
  });
}

void MapItemsToBags(PoolMode mode, Bags bags, const float* weights, int32_t* bag_of,
                    float* factors) {
  ParallelSegments(bags.offsets, bags.count, 1, [&](int64_t first, int64_t last) {
    for (int64_t b = first; b < last; ++b) {
      const int64_t begin = bags.offsets[b];
      const int64_t end = bags.offsets[b + 1];
      if (end - begin == 1) {
        bag_of[begin] = static_cast<int32_t>(b);
      } else {
        std::fill(bag_of + begin, bag_of + end, static_cast<int32_t>(b));
      }
      if (factors == nullptr) continue;
      const float factor = BagFactor(mode, end - begin);
      for (int64_t i = begin; i < end; ++i) factors[i] = factor * WeightOf(weights, i);
    }
  });
}

void Gather(const Items& items, int64_t n, float* out) {
  const int64_t width = items.width;
  ParallelBlocks(n, RowsPerTask(width), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = items.index == nullptr ? i : items.index[i];
      if (row == kNoRow) {
        std::fill_n(out + i * width, width, 0.0F);
      } else {
        std::copy_n(items.rows + row * width, width, out + i * width);
      }
    }
  });
}

void SumGroups(const Items& items, const int32_t* offsets, const int32_t* order, int64_t groups,
               float* out) {
  ParallelSegments(offsets, groups, items.width, [&](int64_t begin, int64_t end) {
    SumOrdered(items, offsets + begin, order, end - begin, out + begin * items.width);
  });
}

}  // namespace hedgerow::cpu
#endif
