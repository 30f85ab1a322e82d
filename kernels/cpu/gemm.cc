#include "kernels/cpu/gemm.h"

#include <blis.h>

#include <algorithm>

#include "kernels/cpu/binary.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/unary.h"

namespace hedgerow::cpu {
namespace {

// A tile holds about this many multiply-adds: enough to repay BLIS for packing its operands.
constexpr int64_t kTileWork = int64_t{16} << 20;
// A multiple of the rows in the micro-kernels of every BLIS target.
constexpr int64_t kTileRowMultiple = 24;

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
    for (int64_t i = 0; i < m; ++i) Affine(b.data, a.data[i], 0, n, c + i * n);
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
  if (n == 1 || k <= 1) return RowsPerTask(std::max(n, k) / 2);
  // An even count of equal tiles keeps two threads equally busy.
  const int64_t wanted = m * n * k / kTileWork;
  const int64_t tiles = wanted < 2 ? 1 : wanted / 2 * 2;
  return BlockCount(BlockCount(m, tiles), kTileRowMultiple) * kTileRowMultiple;
}

}  // namespace

void Gemm(Matrix a, Matrix b, int64_t m, int64_t n, int64_t k, float* c, Epilogue epilogue) {
  if (m == 0 || n == 0) return;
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
  });
}

}  // namespace hedgerow::cpu
