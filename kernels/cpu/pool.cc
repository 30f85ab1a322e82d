#include "kernels/cpu/pool.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/sum_segments.h"
#include "kernels/cpu/unique.h"

namespace hedgerow::cpu {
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
    SumRanges(items, offsets + begin, end - begin, out + begin * width);
    ScaleSums(mode, {offsets + begin, end - begin}, width, out + begin * width);
  });
}

void Pool(PoolMode mode, const Items& items, ScatteredRows rows, Bags bags, float* out) {
  ParallelSegments(bags.offsets, bags.count, items.width, [&](int64_t begin, int64_t end) {
    const Bags own{bags.offsets + begin, end - begin};
    SumScattered(items, rows, own, out + begin * items.width);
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
