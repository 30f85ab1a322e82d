// A product for operands that are already near the core, and padded. Included once for each
// instruction set.
#if defined(HEDGEROW_SMALL_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HEDGEROW_SMALL_PRODUCT_INL_H_
#undef HEDGEROW_SMALL_PRODUCT_INL_H_
#else
#define HEDGEROW_SMALL_PRODUCT_INL_H_
#endif

#include <array>

#include "kernels/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

inline constexpr int64_t kRowsAtOnce = 4;

HWY_INLINE int64_t PaddedColumns(int64_t columns) {
  return BlockCount(columns, LaneCount()) * LaneCount();
}
HWY_INLINE int64_t PaddedRows(int64_t rows) { return BlockCount(rows, kRowsAtOnce) * kRowsAtOnce; }

// Aligned rows of whole vectors.
struct PaddedMatrix {
  float* data = nullptr;
  int64_t stride = 0;

  float* operator[](int64_t row) const { return data + row * stride; }
  StridedMatrix View() const { return {data, stride, 1}; }
};

// Carves matrices out of one piece of scratch memory. They hold arbitrary values.
template <size_t kCount>
HWY_INLINE std::array<PaddedMatrix, kCount> TakeMatrices(
    AlignedFloats& scratch, const int64_t (&rows_and_columns)[kCount][2]) {
  int64_t size = 0;
  for (const auto& [rows, columns] : rows_and_columns)
    size += PaddedRows(rows) * PaddedColumns(columns);
  float* next = scratch.Take(size);
  std::array<PaddedMatrix, kCount> matrices;
  for (size_t i = 0; i < kCount; ++i) {
    matrices[i] = {next, PaddedColumns(rows_and_columns[i][1])};
    next = matrices[i][PaddedRows(rows_and_columns[i][0])];
  }
  return matrices;
}

HWY_INLINE void Pad(StridedMatrix from, int64_t rows, int64_t columns, PaddedMatrix to) {
  PackBlock(from, rows, columns, to.stride, to.data, to.stride);
}

// kRowsAtOnce rows of one or two vectors, for SmallProduct.
template <bool kWide>
HWY_INLINE void MultiplyFewRows(StridedMatrix a, int64_t last_row, PaddedMatrix b, int64_t k,
                                PaddedMatrix start, PaddedMatrix c) {
  const Floats tag;
  const int64_t second = kWide ? LaneCount() : 0;
#define HEDGEROW_FOUR_ROWS(step) step(0) step(1) step(2) step(3)
#define HEDGEROW_BEGIN(r)                                                          \
  const float* row##r = a.From(std::min<int64_t>(r, last_row), 0).data;            \
  Vector low##r = start.data != nullptr ? hn::Load(tag, start[r]) : hn::Zero(tag); \
  Vector high##r = start.data != nullptr ? hn::Load(tag, start[r] + second) : hn::Zero(tag);
#define HEDGEROW_TERM(r)                                              \
  const Vector factor##r = hn::Set(tag, row##r[p * a.column_stride]); \
  low##r = hn::MulAdd(factor##r, left, low##r);                       \
  high##r = hn::MulAdd(factor##r, right, high##r);
#define HEDGEROW_END(r)         \
  hn::Store(low##r, tag, c[r]); \
  if constexpr (kWide) hn::Store(high##r, tag, c[r] + second);
  HEDGEROW_FOUR_ROWS(HEDGEROW_BEGIN)
  for (int64_t p = 0; p < k; ++p) {
    const Vector left = hn::Load(tag, b[p]);
    const Vector right = hn::Load(tag, b[p] + second);
    HEDGEROW_FOUR_ROWS(HEDGEROW_TERM)
  }
  HEDGEROW_FOUR_ROWS(HEDGEROW_END)
#undef HEDGEROW_END
#undef HEDGEROW_TERM
#undef HEDGEROW_BEGIN
#undef HEDGEROW_FOUR_ROWS
}

// c[m, all its columns] = start + a[m, k] b. `start` may be c, a row with the stride 0, or null for
// zeros. The padding rows of c get arbitrary values.
inline HWY_NOINLINE void SmallProduct(StridedMatrix a, PaddedMatrix b, int64_t m, int64_t k,
                                      PaddedMatrix start, PaddedMatrix c) {
  const int64_t lanes = LaneCount();
  for (int64_t j = 0; j < c.stride; j += 2 * lanes) {
    const PaddedMatrix panel{b.data + j, b.stride};
    for (int64_t i = 0; i < m; i += kRowsAtOnce) {
      const PaddedMatrix from{start.data != nullptr ? start[i] + j : nullptr, start.stride};
      if (j + lanes < c.stride) {
        MultiplyFewRows<true>(a.From(i, 0), m - 1 - i, panel, k, from, {c[i] + j, c.stride});
      } else {
        MultiplyFewRows<false>(a.From(i, 0), m - 1 - i, panel, k, from, {c[i] + j, c.stride});
      }
    }
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
