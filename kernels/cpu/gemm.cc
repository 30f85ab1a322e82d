#include "kernels/cpu/gemm.h"

#include <blis.h>

#include <algorithm>

#include "kernels/cpu/binary.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/reduce.h"
#include "kernels/cpu/unary.h"

namespace hedgerow::cpu {
namespace {

// A tile holds about this many multiply-adds: enough to repay BLIS for packing its operands.
constexpr int64_t kTileWork = int64_t{16} << 20;
// A multiple of the rows in the micro-kernels of every BLIS target.
constexpr int64_t kTileRowMultiple = 24;
// Fewer rows of a transposed matrix would use only a part of each cache line.
constexpr int64_t kFewestTileRows = 64;

StridedMatrix View(Matrix matrix, int64_t rows, int64_t columns) {
  return matrix.transposed ? StridedMatrix{matrix.data, 1, rows}
                           : StridedMatrix{matrix.data, columns, 1};
}

void Multiply(StridedMatrix a, StridedMatrix b, int64_t m, int64_t n, int64_t k, float* c) {
  // BLIS takes even its inputs as mutable.
  auto* a_data = const_cast<float*>(a.data);
  auto* b_data = const_cast<float*>(b.data);
  const auto blis = [](int64_t value) { return static_cast<dim_t>(value); };
  float one = 1;
  float zero = 0;
  if (k == 0) {
    std::fill_n(c, m * n, 0.0F);
  } else if (k == 1) {
    // An outer product, for which packing would cost more than the arithmetic.
    for (int64_t i = 0; i < m; ++i) {
      const float factor = a.data[i];
      for (int64_t j = 0; j < n; ++j) c[i * n + j] = factor * b.data[j] + 0.0F;
    }
  } else if (n == 1 && a.column_stride == 1) {
    // A model's last layer, whose bits must not depend on the other rows.
    for (int64_t i = 0; i < m; ++i) {
      c[i] = SumInQuads(k, [](auto x, auto y) { return x * y; }, a.From(i, 0).data, b.data);
    }
  } else if (n == 1) {
    bli_sgemv(BLIS_NO_TRANSPOSE, BLIS_NO_CONJUGATE, blis(m), blis(k), &one, a_data,
              blis(a.row_stride), blis(a.column_stride), b_data, 1, &zero, c, 1);
  } else {
    bli_sgemm(BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, blis(m), blis(n), blis(k), &one, a_data,
              blis(a.row_stride), blis(a.column_stride), b_data, blis(b.row_stride),
              blis(b.column_stride), &zero, c, blis(n), 1);
  }
}

int64_t RowsPerTile(int64_t m, int64_t n, int64_t k) {
  // Matrix-vector and outer products are bound by memory, so they are cut by elements.
  if (n == 1 || k <= 1) return std::max(RowsPerTask(std::max(n, k) / 2), kFewestTileRows);
  // An even count of equal tiles keeps two threads equally busy.
  const int64_t wanted = m * n * k / kTileWork;
  const int64_t tiles = wanted < 2 ? 1 : wanted / 2 * 2;
  return BlockCount(BlockCount(m, tiles), kTileRowMultiple) * kTileRowMultiple;
}

void MultiplyWhole(Matrix a, Matrix b, int64_t m, int64_t n, int64_t k, float* c,
                   Epilogue epilogue) {
  const StridedMatrix left = View(a, m, k);
  const StridedMatrix right = View(b, k, n);
  if (n > 1 && k > 1 && PackedGemmIsTuned()) {
    const Product product{left, right, m, n, k, c, epilogue};
    if (!TrySkippingGemm(product, PrefersPairsOfRows())) PackedGemm(product);
    return;
  }
  ParallelBlocks(m, RowsPerTile(m, n, k), [&](int64_t begin, int64_t end) {
    StridedMatrix rows = left;
    if (k > 0) rows.data += begin * left.row_stride;
    float* tile = c + begin * n;
    const int64_t dims[] = {end - begin, n};
    Multiply(rows, right, dims[0], n, k, tile);
    if (epilogue.bias != nullptr) {
      Binary(BinaryOp::kAdd, tile, dims, epilogue.bias, Dims(&n, 1), tile, dims);
    }
    if (epilogue.relu) Unary(UnaryOp::kRelu, tile, dims[0] * n, tile);
    if (epilogue.gate == nullptr) return;
    if (epilogue.gain != 1) Affine(tile, epilogue.gain, 0, dims[0] * n, tile);
    UnaryGrad(UnaryOp::kRelu, epilogue.gate + begin * n, tile, dims[0] * n, tile);
  });
}

// The gradient of a layer over many rows has too few elements to share out, so its sums are cut
// into slices too.
constexpr int64_t kThinnestSlice = 2048;

int64_t SliceCount(int64_t m, int64_t n, int64_t k) {
  constexpr int64_t kMostSlices = 64;
  constexpr int64_t kMostElements = 1 << 20;
  if (k < 2 * kThinnestSlice) return 1;
  return std::min({BlockCount(k, kThinnestSlice), kMostSlices, kMostElements / (m * n)});
}

void MultiplyInSlices(const float* a, const float* b, int64_t m, int64_t n, int64_t k, float* c) {
  const int64_t depth = BlockCount(k, SliceCount(m, n, k));
  const int64_t slices = BlockCount(k, depth);
  thread_local AlignedFloats scratch;
  thread_local ColumnSums sums;
  float* const parts = scratch.Take(slices * m * n);
  ParallelBlocks(k, depth, [&](int64_t begin, int64_t end) {
    MultiplyWhole({a + begin * m, true}, {b + begin * n}, m, n, end - begin,
                  parts + begin / depth * m * n, {});
  });
  sums.Of(parts, slices, m * n, c);
}

}  // namespace

void Gemm(Matrix a, Matrix b, int64_t m, int64_t n, int64_t k, float* c, Epilogue epilogue) {
  if (m == 0 || n == 0) return;
  const bool is_plain = epilogue.bias == nullptr && !epilogue.relu && epilogue.gate == nullptr;
  if (a.transposed && !b.transposed && is_plain && SliceCount(m, n, k) > 1) {
    return MultiplyInSlices(a.data, b.data, m, n, k, c);
  }
  MultiplyWhole(a, b, m, n, k, c, epilogue);
}

}  // namespace hedgerow::cpu
