#include <algorithm>

#include "kernels/cuda/copy.h"
#include "kernels/cuda/elementwise.h"
#include "kernels/cuda/gemm.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/primitives.h"

namespace hedgerow::gpu {
namespace {

// With a shorter side, a product does too little with each float to repay a copy.
constexpr int64_t kShortestPaddedSide = 128;

// A product whose inner dimension is 1, or 0.
template <int kLanes>
void OuterProduct(const float* a, const float* b, int64_t m, int64_t n, int64_t k, float* c,
                  cpu::Epilogue epilogue) {
  Launch(
      {m}, n / kLanes, HEDGEROW_BODY(int64_t row, int64_t part) {
        const int64_t column = part * kLanes;
        const float factor = k > 0 ? a[row] : 0;
        Pack<kLanes> pack = k > 0 ? Load<kLanes>(b + column) : Pack<kLanes>{};
        for (int i = 0; i < kLanes; ++i) {
          pack.lane[i] *= factor;
          if (epilogue.bias != nullptr) pack.lane[i] += epilogue.bias[column + i];
          if (epilogue.relu) pack.lane[i] = Relu(pack.lane[i]);
        }
        Store(c + row * n + column, pack);
      });
}

int64_t WholePacks(int64_t floats) { return (floats + kWide - 1) / kWide * kWide; }

// The sizes are those after transposing.
cpu::Matrix Padded(cpu::Matrix matrix, MatrixSize size, MatrixSize wanted, Array<float>& scratch) {
  if (size == wanted || matrix.data == nullptr) return matrix;
  const auto stored = [&](MatrixSize seen) {
    return matrix.transposed ? MatrixSize{seen.columns, seen.rows} : seen;
  };
  ResizeMatrix(matrix.data, stored(size), scratch.Reserve(wanted.rows * wanted.columns),
               stored(wanted));
  return {scratch.data(), matrix.transposed};
}

}  // namespace

void Multiplier::Gemm(cpu::Matrix a, cpu::Matrix b, int64_t m, int64_t n, int64_t k, float* c,
                      cpu::Epilogue epilogue) {
  if (m == 0 || n == 0) return;
  if (k <= 1) {
    const auto multiply =
        IsAlignedForWidePacks({b.data, c}, {n}) ? &OuterProduct<kWide> : &OuterProduct<1>;
    multiply(a.data, b.data, m, n, k, c, epilogue);
  } else if (n == 1) {
    reducer_.WeightedSum(a.data, a.transposed ? ReducedRun{1, k, m} : ReducedRun{m, k, 1}, b.data,
                         c, {.shift = epilogue.bias, .relu = epilogue.relu});
  } else {
    const bool pad = std::min({m, n, k}) >= kShortestPaddedSide && UsesTensorCores();
    pad ? GemmAligned(a, b, m, n, k, c, epilogue.bias)
        : LibraryGemm(a, b, m, n, k, c, epilogue.bias);
    // cuBLASLt has a relu too, but does not promise to keep a NaN, which would hide a divergence.
    if (epilogue.relu) gpu::Unary(cpu::UnaryOp::kRelu, c, m * n, c);
  }
}

void Multiplier::GemmAligned(cpu::Matrix a, cpu::Matrix b, int64_t m, int64_t n, int64_t k,
                             float* c, const float* bias) {
  // Only a dimension that runs along the stored rows of some matrix matters.
  const MatrixSize out{a.transposed ? WholePacks(m) : m, WholePacks(n)};
  const int64_t inner = !a.transposed || b.transposed ? WholePacks(k) : k;
  a = Padded(a, {m, k}, {out.rows, inner}, padded_a_);
  b = Padded(b, {k, n}, {inner, out.columns}, padded_b_);
  bias = Padded({bias}, {1, n}, {1, out.columns}, padded_bias_).data;
  float* product = out == MatrixSize{m, n} ? c : padded_c_.Reserve(out.rows * out.columns);
  LibraryGemm(a, b, out.rows, out.columns, inner, product, bias);
  if (product != c) ResizeMatrix(product, out, c, {m, n});
}

}  // namespace hedgerow::gpu
