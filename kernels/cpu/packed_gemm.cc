#include <algorithm>
#include <utility>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/packed_gemm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// The innermost loop holds kRows rows of two vectors in 12 of AVX2's 16 registers.
constexpr int64_t kRows = 6;
constexpr int64_t kFewRows = 2;
constexpr int64_t kMostColumns = 2 * kMaxLanes;
// This much of a panel stays near the core while a task's rows pass over it.
constexpr int64_t kDepth = 256;
constexpr int64_t kTaskRows = 8 * kRows;
// The part of b that is packed at a time, each way.
constexpr int64_t kPackedExtent = 1024;
// A product with fewer bands than this is also cut into runs of columns.
constexpr int64_t kEnoughBands = 8;
constexpr int64_t kLeastTaskWork = int64_t{1} << 20;

HWY_INLINE int64_t PanelColumns() { return 2 * LaneCount(); }

// Columns of b, a panel at a time. Packed panels are [depth, PanelColumns()], padded with zeros.
struct Panels {
  const float* data;
  int64_t row_stride;
  int64_t column_step;  // from a panel to the next, divided by PanelColumns()
  int64_t columns;
  int64_t depth;
  bool packed;
};

struct Tile {
  const float* const* rows;
  const float* panel;
  int64_t panel_stride;
  int64_t depth;
  bool accumulate;
  float* c;
  int64_t c_stride;
};

// c[kHeight, one or two vectors] (+)= rows x panel, where row r's element p is rows[r][p x kStep].
template <int64_t kStep, int64_t kHeight, bool kWide>
HWY_INLINE void MultiplyTile(const Tile tile) {
  const Floats tag;
  const int64_t second = kWide ? LaneCount() : 0;
  // Highway's vectors may be sizeless types, which cannot be put in an array. The compiler drops
  // those that are not stored.
#define HEDGEROW_EACH_ROW(step) step(0) step(1) step(2) step(3) step(4) step(5)
#define HEDGEROW_START(r)                                                   \
  const float* row##r = tile.rows[(r) % kHeight];                           \
  float* out##r = tile.c + (r) % kHeight * tile.c_stride;                   \
  Vector low##r = tile.accumulate ? hn::LoadU(tag, out##r) : hn::Zero(tag); \
  Vector high##r = tile.accumulate ? hn::LoadU(tag, out##r + second) : hn::Zero(tag);
#define HEDGEROW_ADD(r)                                     \
  const Vector factor##r = hn::Set(tag, row##r[p * kStep]); \
  low##r = hn::MulAdd(factor##r, left, low##r);             \
  high##r = hn::MulAdd(factor##r, right, high##r);
#define HEDGEROW_STORE(r)                                       \
  if constexpr ((r) < kHeight) hn::StoreU(low##r, tag, out##r); \
  if constexpr ((r) < kHeight && kWide) hn::StoreU(high##r, tag, out##r + second);
  HEDGEROW_EACH_ROW(HEDGEROW_START)
  const float* panel = tile.panel;
#pragma GCC unroll 4
  for (int64_t p = 0; p < tile.depth; ++p, panel += tile.panel_stride) {
    const Vector left = hn::LoadU(tag, panel);
    const Vector right = hn::LoadU(tag, panel + second);
    HEDGEROW_EACH_ROW(HEDGEROW_ADD)
  }
  HEDGEROW_EACH_ROW(HEDGEROW_STORE)
#undef HEDGEROW_STORE
#undef HEDGEROW_ADD
#undef HEDGEROW_START
#undef HEDGEROW_EACH_ROW
}

template <int64_t kStep>
HWY_NOINLINE void MultiplyEdge(Tile tile, int64_t height, int64_t columns) {
  const int64_t lanes = LaneCount();
  if (height == kRows && columns == lanes) return MultiplyTile<kStep, kRows, false>(tile);
  float edge[kRows * kMostColumns] = {};
  float* const out = std::exchange(tile.c, edge);
  const int64_t stride = std::exchange(tile.c_stride, kMostColumns);
  for (int64_t r = 0; tile.accumulate && r < height; ++r) {
    CopyFew(out + r * stride, columns, edge + r * kMostColumns);
  }
  if (height <= kFewRows) {
    MultiplyTile<kStep, kFewRows, true>(tile);
  } else if (columns <= lanes) {
    MultiplyTile<kStep, kRows, false>(tile);
  } else {
    MultiplyTile<kStep, kRows, true>(tile);
  }
  for (int64_t r = 0; r < height; ++r) CopyFew(edge + r * kMostColumns, columns, out + r * stride);
}

// The part of c that one task computes.
struct Band {
  float* data;
  int64_t rows;
  int64_t stride;
};

// Adds the product of `depth` columns of a, whose rows start at `rows`, and as many rows of b.
template <int64_t kStep>
HWY_NOINLINE void MultiplyBand(const float* const* rows, const Panels& b, int64_t first,
                               int64_t depth, bool accumulate, Band c) {
  const int64_t width = PanelColumns();
  HWY_ALIGN float last_panel[kDepth * kMostColumns];
  for (int64_t j = 0; j < b.columns; j += width) {
    const int64_t columns = std::min(width, b.columns - j);
    Tile tile{rows,         b.data + j * b.column_step + first * b.row_stride,
              b.row_stride, depth,
              accumulate,   nullptr,
              c.stride};
    if (columns < width && !b.packed) {
      PackBlock({tile.panel, b.row_stride, 1}, depth, columns, width, last_panel, width);
      tile.panel = last_panel;
      tile.panel_stride = width;
    }
    for (int64_t i = 0; i < c.rows; i += kRows) {
      tile.rows = rows + i;
      tile.c = c.data + i * c.stride + j;
      if (c.rows - i < kRows || columns < width) {
        MultiplyEdge<kStep>(tile, std::min(kRows, c.rows - i), columns);
        continue;
      }
      for (int64_t r = 0; r < kRows; ++r) Prefetch(tile.c + r * c.stride + 2 * width - 1);
      MultiplyTile<kStep, kRows, true>(tile);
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

HWY_INLINE void RunTask(StridedMatrix whole, const Panels& b, bool accumulate, Band c) {
  float packed[kTaskRows * kDepth];
  const float* rows[kTaskRows];
  const int64_t step = EvenBlock(b.depth, kDepth);
  for (int64_t first = 0; first < b.depth; first += step) {
    const StridedMatrix a = whole.From(0, first);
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

HWY_INLINE Panels Pack(StridedMatrix b, int64_t columns, int64_t depth) {
  const int64_t width = PanelColumns();
  const int64_t panels = BlockCount(columns, width);
  thread_local AlignedFloats scratch;
  float* packed = scratch.Take(panels * width * depth);
  ParallelBlocks(panels, RowsPerTask(width * depth), [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t j = begin * width; j < end * width; j += width) {
      PackBlock(b.From(0, j), depth, std::min(width, columns - j), width, packed + j * depth,
                width);
    }
  });
  return {packed, width, depth, columns, depth, true};
}

// Multiplies the columns of a and the rows of b from `p` on, for the columns of c from `j` on.
HWY_INLINE void MultiplyExtent(const Product& x, int64_t j, int64_t p) {
  const int64_t columns = std::min(kPackedExtent, x.n - j);
  const int64_t depth = std::min(kPackedExtent, x.k - p);
  const int64_t bands = BlockCount(x.m, kTaskRows);
  const StridedMatrix b = x.b.From(p, j);
  // Packing pays off only if b is read several times.
  const Panels panels = bands == 1 && b.column_stride == 1
                            ? Panels{b.data, b.row_stride, 1, columns, depth, false}
                            : Pack(b, columns, depth);
  const int64_t wanted_runs = std::clamp<int64_t>(x.m * columns * depth / kLeastTaskWork / bands, 1,
                                                  BlockCount(kEnoughBands, bands));
  const int64_t run = BlockCount(columns, wanted_runs * PanelColumns()) * PanelColumns();
  const int64_t runs = BlockCount(columns, run);
  ParallelFor(bands * runs, [&](int64_t task) HWY_ATTR {
    const int64_t row = task / runs * kTaskRows;
    const int64_t column = task % runs * run;
    Panels own = panels;
    own.data += column * own.column_step;
    own.columns = std::min(run, columns - column);
    const Band c{x.c + row * x.n + j + column, std::min(kTaskRows, x.m - row), x.n};
    RunTask(x.a.From(row, p), own, p > 0, c);
    for (int64_t i = 0; p + depth == x.k && i < c.rows; ++i) {
      FinishRow(c.data + i * x.n, j + column, own.columns, x.epilogue, c.data + i * x.n);
      ApplyGate(x.epilogue, x.c, (row + i) * x.n + j + column, own.columns);
    }
  });
}

}  // namespace

bool IsTuned() { return kProductsAreTuned; }

void Multiply(const Product& product) {
  for (int64_t j = 0; kProductsAreTuned && j < product.n; j += kPackedExtent) {
    for (int64_t p = 0; p < product.k; p += kPackedExtent) MultiplyExtent(product, j, p);
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(IsTuned);
HWY_EXPORT(Multiply);

bool PackedGemmIsTuned() { return HWY_DYNAMIC_DISPATCH(IsTuned)(); }

void PackedGemm(const Product& product) { HWY_DYNAMIC_DISPATCH(Multiply)(product); }

}  // namespace hedgerow::cpu
#endif
