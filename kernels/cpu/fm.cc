#include "kernels/cpu/fm.h"

#include "kernels/cpu/segments.h"
#include "kernels/cpu/unique.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/fm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

// Each item is multiplied by the sum of those before it. Unlike the textbook difference of two
// squares, this does not cancel.
void FmRun(const Items items, Bags bags, float* HWY_RESTRICT out, float* HWY_RESTRICT sums) {
  std::fill_n(out, bags.count, 0.0F);
  ForEachStrip(items.width, [&](auto tag, auto pair, int64_t column) HWY_ATTR {
    const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
    for (int64_t b = 0; b < bags.count; ++b) {
      auto low_sum = hn::Zero(tag);
      auto high_sum = hn::Zero(tag);
      auto low_pairs = hn::Zero(tag);
      auto high_pairs = hn::Zero(tag);
      for (int64_t i = bags.offsets[b]; i < bags.offsets[b + 1]; ++i) {
        const int64_t row = items.index == nullptr ? i : items.index[i];
        if (row == kNoRow) continue;
        const float* from = items.rows + row * items.width + column;
        const auto low = hn::LoadU(tag, from);
        low_pairs = hn::MulAdd(low, low_sum, low_pairs);
        low_sum = hn::Add(low_sum, low);
        if constexpr (pair) {
          const auto high = hn::LoadU(tag, from + lanes);
          high_pairs = hn::MulAdd(high, high_sum, high_pairs);
          high_sum = hn::Add(high_sum, high);
        }
      }
      float* to = sums + b * items.width + column;
      hn::StoreU(low_sum, tag, to);
      if constexpr (pair) hn::StoreU(high_sum, tag, to + lanes);
      out[b] += hn::GetLane(hn::SumOfLanes(tag, hn::Add(low_pairs, high_pairs)));
    }
  });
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

void FmRowsGradRun(const float* rows, int64_t width, const Occurrences at, const float* sums,
                   const float* out_grad, float* HWY_RESTRICT rows_grad) {
  ForEachStrip(width, [&](auto tag, auto pair, int64_t column) HWY_ATTR {
    const auto second = pair ? static_cast<int64_t>(hn::Lanes(tag)) : 0;
    for (int64_t r = 0; r < at.rows; ++r) {
      const auto low_row = hn::LoadU(tag, rows + r * width + column);
      const auto high_row = hn::LoadU(tag, rows + r * width + column + second);
      auto low = hn::Zero(tag);
      auto high = hn::Zero(tag);
      for (int64_t position = at.offsets[r]; position < at.offsets[r + 1]; ++position) {
        const int64_t bag = at.bag_of[at.order[position]];
        const float* sum = sums + bag * width + column;
        const auto grad = hn::Set(tag, out_grad[bag]);
        low = hn::Add(low, hn::Mul(hn::Sub(hn::LoadU(tag, sum), low_row), grad));
        high = hn::Add(high, hn::Mul(hn::Sub(hn::LoadU(tag, sum + second), high_row), grad));
      }
      hn::StoreU(low, tag, rows_grad + r * width + column);
      if constexpr (pair) hn::StoreU(high, tag, rows_grad + r * width + column + second);
    }
  });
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
