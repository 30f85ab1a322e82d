#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/cpu/binary.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::cpu {

enum class ReduceOp : uint8_t { kSum, kMax };

// Reduces `x` over the axes along which `out_dims` would be broadcast to `x_dims`. The order of
// additions depends only on the dimensions. Reducing no elements gives 0. `scratch` only grows.
void Reduce(ReduceOp op, const float* x, Dims x_dims, float* out, Dims out_dims,
            std::vector<float>& scratch);

// The same bits as Binary's product of x and y in `dims`, and then Reduce's sum, without ever
// holding the whole product. All four have one rank, which is above 0.
void SumProducts(const float* x, Dims x_dims, const float* y, Dims y_dims, Dims dims, float* out,
                 Dims out_dims);

// Whether no element is NaN or infinite.
bool AllFinite(const float* x, int64_t n);

// Sums over the rows of a matrix, in an order that depends only on its shape. Its memory only
// grows.
class ColumnSums {
 public:
  void Of(const float* x, int64_t rows, int64_t width, float* sums) {
    const int64_t dims[] = {rows, width};
    Reduce(ReduceOp::kSum, x, dims, sums, Dims(&width, 1), scratch_);
  }

  // For terms that lie in no matrix: `add(begin, end, to)` adds those of some rows to `to`.
  void OfTerms(int64_t rows, int64_t width, FunctionRef<void(int64_t, int64_t, float*)> add,
               float* sums) {
    constexpr int64_t kBlockRows = 64;
    const int64_t blocks = BlockCount(rows, kBlockRows);
    partial_.assign(static_cast<size_t>(blocks * width), 0);
    ParallelBlocks(blocks, RowsPerTask(kBlockRows * width), [&](int64_t first, int64_t last) {
      for (int64_t b = first; b < last; ++b) {
        add(b * kBlockRows, std::min(rows, (b + 1) * kBlockRows), partial_.data() + b * width);
      }
    });
    Of(partial_.data(), blocks, width, sums);
  }

 private:
  std::vector<float> partial_;
  std::vector<float> scratch_;
};

}  // namespace hedgerow::cpu
