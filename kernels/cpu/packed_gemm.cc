#include "kernels/cpu/packed_gemm.h"

#include <algorithm>

#include "kernels/cpu/aligned_floats.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/packed_gemm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// The innermost loop holds kRows rows of two vectors in 12 of AVX2's 16 registers.
constexpr int64_t kRows = 6;
constexpr int64_t kMostColumns = 2 * kMaxLanes;
// This much of a panel stays in the first-level cache while a task's rows pass over it.
constexpr int64_t kDepth = 256;
constexpr int64_t kTaskRows = 8 * kRows;
// The part of b that is packed at a time, each way.
constexpr int64_t kPackedExtent = 1024;

HWY_INLINE int64_t PanelColumns() { return 2 * LaneCount(); }
int64_t Blocks(int64_t count, int64_t size) { return (count + size - 1) / size; }

StridedMatrix From(StridedMatrix matrix, int64_t row, int64_t column) {
  matrix.data += row * matrix.row_stride + column * matrix.column_stride;
  return matrix;
}

// Packed columns of b: panel after panel, each [depth, PanelColumns()] and padded with zeros.
struct Panels {
  float* data;
  int64_t columns;
  int64_t depth;
};

void PackPanel(StridedMatrix b, int64_t columns, int64_t depth, float* HWY_RESTRICT panel) {
  const int64_t width = PanelColumns();
  if (columns == width && b.column_stride == 1) {
    for (int64_t p = 0; p < depth; ++p) {
      for (int64_t j = 0; j < width; j += LaneCount()) {
        hn::Store(hn::LoadU(Floats(), b.data + p * b.row_stride + j), Floats(),
                  panel + p * width + j);
      }
    }
    return;
  }
  if (columns < width) std::fill_n(panel, depth * width, 0.0F);
  for (int64_t j = 0; j < columns; ++j) {
    const float* column = b.data + j * b.column_stride;
    for (int64_t p = 0; p < depth; ++p) panel[p * width + j] = column[p * b.row_stride];
  }
}

// c[kRows, PanelColumns()] (+)= rows x panel, where row r's element p is rows[r][p x kStep].
template <int64_t kStep>
HWY_INLINE void MultiplyTile(const float* const* rows, const float* panel, int64_t depth,
                             bool accumulate, float* c, int64_t c_stride) {
  const Floats tag;
  const int64_t lanes = LaneCount();
  // Vectors may have no size, so they cannot be put in an array.
#define HEDGEROW_EACH_ROW(step) step(0) step(1) step(2) step(3) step(4) step(5)
#define HEDGEROW_START(r)                                                          \
  const float* row##r = rows[r];                                                   \
  Vector low##r = accumulate ? hn::LoadU(tag, c + (r) * c_stride) : hn::Zero(tag); \
  Vector high##r = accumulate ? hn::LoadU(tag, c + (r) * c_stride + lanes) : hn::Zero(tag);
#define HEDGEROW_ADD(r)                                     \
  const Vector factor##r = hn::Set(tag, row##r[p * kStep]); \
  low##r = hn::MulAdd(factor##r, left, low##r);             \
  high##r = hn::MulAdd(factor##r, right, high##r);
#define HEDGEROW_STORE(r)                      \
  hn::StoreU(low##r, tag, c + (r) * c_stride); \
  hn::StoreU(high##r, tag, c + (r) * c_stride + lanes);
  HEDGEROW_EACH_ROW(HEDGEROW_START)
#pragma GCC unroll 4
  for (int64_t p = 0; p < depth; ++p) {
    const Vector left = hn::Load(tag, panel + 2 * lanes * p);
    const Vector right = hn::Load(tag, panel + 2 * lanes * p + lanes);
    HEDGEROW_EACH_ROW(HEDGEROW_ADD)
  }
  HEDGEROW_EACH_ROW(HEDGEROW_STORE)
#undef HEDGEROW_STORE
#undef HEDGEROW_ADD
#undef HEDGEROW_START
#undef HEDGEROW_EACH_ROW
}

// The rows of c that one task computes.
struct Band {
  float* data;
  int64_t rows;
  int64_t stride;
};

// Adds the product of `depth` columns of a, whose rows start at `rows`, and as many rows of b.
template <int64_t kStep>
HWY_NOINLINE void MultiplyBand(const float* const* rows, Panels b, int64_t first, int64_t depth,
                               bool accumulate, Band c) {
  const int64_t width = PanelColumns();
  for (int64_t j = 0; j < b.columns; j += width) {
    const float* panel = b.data + j * b.depth + first * width;
    const int64_t columns = std::min(width, b.columns - j);
    for (int64_t i = 0; i < c.rows; i += kRows) {
      float* out = c.data + i * c.stride + j;
      const int64_t height = std::min(kRows, c.rows - i);
      if (height == kRows && columns == width) {
        for (int64_t r = 0; r < kRows; ++r) Prefetch(out + r * c.stride + 2 * width - 1);
        MultiplyTile<kStep>(rows + i, panel, depth, accumulate, out, c.stride);
        continue;
      }
      float edge[kRows * kMostColumns] = {};
      for (int64_t r = 0; accumulate && r < height; ++r) {
        std::copy_n(out + r * c.stride, columns, edge + r * width);
      }
      MultiplyTile<kStep>(rows + i, panel, depth, true, edge, width);
      for (int64_t r = 0; r < height; ++r)
        std::copy_n(edge + r * width, columns, out + r * c.stride);
    }
  }
}

// A transposed a is copied first, so that the rows of each tile lie together.
void PackTransposed(StridedMatrix a, int64_t rows, int64_t depth, float* HWY_RESTRICT packed) {
  constexpr int64_t kAhead = 8;
  for (int64_t p = 0; p < depth; ++p) {
    const float* from = a.data + p * a.column_stride;
    PrefetchRange(reinterpret_cast<uintptr_t>(from) + kAhead * a.column_stride * sizeof(float),
                  rows * sizeof(float));
    int64_t i = 0;
    for (; i + kRows <= rows; i += kRows) {
      std::memcpy(packed + i * depth + p * kRows, from + i, kRows * sizeof(float));
    }
    if (i < rows) std::copy_n(from + i, rows - i, packed + i * depth + p * kRows);
  }
}

void RunTask(StridedMatrix whole, Panels b, bool accumulate, Band c) {
  float packed[kTaskRows * kDepth];
  const float* rows[kTaskRows];
  const int64_t step = Blocks(b.depth, Blocks(b.depth, kDepth));
  for (int64_t first = 0; first < b.depth; first += step) {
    const StridedMatrix a = From(whole, 0, first);
    const int64_t depth = std::min(step, b.depth - first);
    const bool transposed = a.column_stride != 1;
    if (transposed) PackTransposed(a, c.rows, depth, packed);
    // A tile that runs past the last row repeats it, and drops the results.
    for (int64_t i = 0; i < kTaskRows; ++i) {
      const int64_t row = std::min(i, c.rows - 1);
      rows[i] = transposed ? packed + row / kRows * kRows * depth + row % kRows
                           : a.data + row * a.row_stride;
    }
    (transposed ? MultiplyBand<kRows> : MultiplyBand<1>)(rows, b, first, depth,
                                                         accumulate || first > 0, c);
  }
}

Panels Pack(StridedMatrix b, int64_t columns, int64_t depth) {
  const int64_t width = PanelColumns();
  const int64_t panels = Blocks(columns, width);
  thread_local AlignedFloats scratch;
  const Panels packed{scratch.Take(panels * width * depth), columns, depth};
  ParallelBlocks(panels, RowsPerTask(width * depth), [&](int64_t begin, int64_t end) {
    for (int64_t j = begin * width; j < end * width; j += width) {
      PackPanel(From(b, 0, j), std::min(width, columns - j), depth, packed.data + j * depth);
    }
  });
  return packed;
}

}  // namespace

bool IsTuned() { return HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2; }

void Multiply(StridedMatrix a, StridedMatrix b, int64_t m, int64_t n, int64_t k, float* c,
              FunctionRef<void(int64_t, int64_t)> finish) {
  for (int64_t j = 0; j < n; j += kPackedExtent) {
    for (int64_t p = 0; p < k; p += kPackedExtent) {
      const Panels panels =
          Pack(From(b, p, j), std::min(kPackedExtent, n - j), std::min(kPackedExtent, k - p));
      const bool last = j + kPackedExtent >= n && p + kPackedExtent >= k;
      ParallelBlocks(m, kTaskRows, [&](int64_t begin, int64_t end) {
        RunTask(From(a, begin, p), panels, p > 0, {c + begin * n + j, end - begin, n});
        if (last) finish(begin, end);
      });
    }
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(IsTuned);
HWY_EXPORT(Multiply);

bool PackedGemmIsTuned() { return HWY_DYNAMIC_DISPATCH(IsTuned)(); }

void PackedGemm(StridedMatrix a, StridedMatrix b, int64_t m, int64_t n, int64_t k, float* c,
                FunctionRef<void(int64_t, int64_t)> finish) {
  HWY_DYNAMIC_DISPATCH(Multiply)(a, b, m, n, k, c, finish);
}

}  // namespace hedgerow::cpu
#endif
