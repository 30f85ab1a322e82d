#include "kernels/cpu/fm.h"

#include "kernels/cpu/pool.h"
#include "kernels/cpu/unique.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

template <bool kWeighted, typename Tag>
HWY_INLINE hn::Vec<Tag> Weighted(Tag tag, hn::Vec<Tag> values, const float* weights, int64_t item) {
  return kWeighted ? hn::Mul(values, hn::Set(tag, weights[item])) : values;
}

// Each item is multiplied by the sum of those before it. Unlike the textbook difference of two
// squares, this does not cancel.
template <bool kWeighted>
HWY_INLINE void SumPairs(const Items items, Bags bags, float* HWY_RESTRICT out,
                         float* HWY_RESTRICT sums) {
  std::fill_n(out, bags.count, 0.0F);
  ForEachStrip(items.width, [&](auto tag, auto pair, int64_t column, int64_t second) HWY_ATTR {
    const auto repeated = hn::FirstN(tag, hn::Lanes(tag) - second);
    for (int64_t b = 0; b < bags.count; ++b) {
      auto low_sum = hn::Zero(tag);
      auto high_sum = hn::Zero(tag);
      auto low_pairs = hn::Zero(tag);
      auto high_pairs = hn::Zero(tag);
      for (int64_t i = bags.offsets[b]; i < bags.offsets[b + 1]; ++i) {
        const int64_t row = items.index == nullptr ? i : items.index[i];
        if (row == kNoRow) continue;
        const float* from = items.rows + row * items.width + column;
        const auto low = Weighted<kWeighted>(tag, hn::LoadU(tag, from), items.weights, i);
        low_pairs = hn::MulAdd(low, low_sum, low_pairs);
        low_sum = hn::Add(low_sum, low);
        if constexpr (pair) {
          const auto high =
              Weighted<kWeighted>(tag, hn::LoadU(tag, from + second), items.weights, i);
          high_pairs = hn::MulAdd(high, high_sum, high_pairs);
          high_sum = hn::Add(high_sum, high);
        }
      }
      float* to = sums + b * items.width + column;
      hn::StoreU(low_sum, tag, to);
      if constexpr (pair) hn::StoreU(high_sum, tag, to + second);
      const auto pairs = hn::Add(low_pairs, hn::IfThenZeroElse(repeated, high_pairs));
      out[b] += hn::GetLane(hn::SumOfLanes(tag, pairs));
    }
  });
}

void FmRun(const Items items, Bags bags, float* out, float* sums) {
  if (items.weights != nullptr) return SumPairs<true>(items, bags, out, sums);
  SumPairs<false>(items, bags, out, sums);
}

void FmGradRun(const Items items, Bags bags, const float* HWY_RESTRICT sums, const float* out_grad,
               float* HWY_RESTRICT items_grad) {
  const int64_t width = items.width;
  for (int64_t b = 0; b < bags.count; ++b) {
    for (int64_t i = bags.offsets[b]; i < bags.offsets[b + 1]; ++i) {
      for (int64_t j = 0; j < width; ++j) {
        items_grad[i * width + j] = (sums[b * width + j] - items.rows[i * width + j]) * out_grad[b];
      }
    }
  }
}

template <bool kWeighted>
HWY_INLINE void SumRowGradients(const float* rows, int64_t width, const Occurrences at,
                                const float* sums, const float* out_grad,
                                float* HWY_RESTRICT rows_grad) {
  ForEachStrip(width, [&](auto tag, auto pair, int64_t column, int64_t second) HWY_ATTR {
    for (int64_t r = 0; r < at.rows; ++r) {
      const auto low_row = hn::LoadU(tag, rows + r * width + column);
      const auto high_row = hn::LoadU(tag, rows + r * width + column + second);
      auto low = hn::Zero(tag);
      auto high = hn::Zero(tag);
      for (int64_t position = at.offsets[r]; position < at.offsets[r + 1]; ++position) {
        const int64_t item = at.order[position];
        const int64_t bag = at.bag_of[item];
        const auto term = [&](auto row, int64_t offset) HWY_ATTR {
          const auto others = hn::Sub(hn::LoadU(tag, sums + bag * width + column + offset),
                                      Weighted<kWeighted>(tag, row, at.weights, item));
          return Weighted<kWeighted>(tag, hn::Mul(others, hn::Set(tag, out_grad[bag])), at.weights,
                                     item);
        };
        low = hn::Add(low, term(low_row, 0));
        high = hn::Add(high, term(high_row, second));
      }
      hn::StoreU(low, tag, rows_grad + r * width + column);
      if constexpr (pair) hn::StoreU(high, tag, rows_grad + r * width + column + second);
    }
  });
}

void FmRowsGradRun(const float* rows, int64_t width, const Occurrences at, const float* sums,
                   const float* out_grad, float* rows_grad) {
  if (at.weights != nullptr)
    return SumRowGradients<true>(rows, width, at, sums, out_grad, rows_grad);
  SumRowGradients<false>(rows, width, at, sums, out_grad, rows_grad);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(FmRun);
HWY_EXPORT(FmGradRun);
HWY_EXPORT(FmRowsGradRun);

void FmInteraction(const Items& items, Bags bags, float* out, float* sums) {
  ParallelSegments(bags.offsets, bags.count, items.width, [&](int64_t first, int64_t last) {
    const auto run = HWY_DYNAMIC_DISPATCH(FmRun);
    run(items, {bags.offsets + first, last - first}, out + first, sums + first * items.width);
  });
}

void FmInteractionGrad(const Items& items, Bags bags, const float* sums, const float* out_grad,
                       float* items_grad) {
  ParallelSegments(bags.offsets, bags.count, items.width, [&](int64_t first, int64_t last) {
    const auto run = HWY_DYNAMIC_DISPATCH(FmGradRun);
    run(items, {bags.offsets + first, last - first}, sums + first * items.width, out_grad + first,
        items_grad);
  });
}

void FmRowsGrad(const float* rows, int64_t width, const Occurrences& occurrences, const float* sums,
                const float* out_grad, float* rows_grad) {
  HWY_DYNAMIC_DISPATCH(FmRowsGradRun)(rows, width, occurrences, sums, out_grad, rows_grad);
}

}  // namespace hedgerow::cpu
#endif
