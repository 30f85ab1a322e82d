#include "kernels/cpu/indexed_product.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/indexed_product.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// The innermost loop holds four rows of three vectors in 12 of AVX2's 16 registers.
constexpr int64_t kTileRows = 4;
// This many rows of a strip of b stay in the first-level cache while all rows of a pass over them.
constexpr int64_t kStepsAtOnce = 128;

// Highway's vectors may be sizeless types, which cannot be members. So a row of a tile is three
// variables, of which the first kVectors are in use.
template <int kVectors>
HWY_INLINE void LoadVectors(const float* from, Vector& first, Vector& second, Vector& third) {
  first = hn::LoadU(Floats(), from);
  second = kVectors > 1 ? hn::LoadU(Floats(), from + LaneCount()) : first;
  third = kVectors > 2 ? hn::LoadU(Floats(), from + 2 * LaneCount()) : first;
}

template <int kVectors>
HWY_INLINE void StoreVectors(Vector first, Vector second, Vector third, float* to) {
  hn::StoreU(first, Floats(), to);
  if (kVectors > 1) hn::StoreU(second, Floats(), to + LaneCount());
  if (kVectors > 2) hn::StoreU(third, Floats(), to + 2 * LaneCount());
}

template <int kVectors>
HWY_NOINLINE void AddStrip(IndexedRows<const float> a, std::span<const int64_t> steps,
                           const float* b, int64_t rows, int64_t width, IndexedRows<float> c) {
  for (int64_t i = 0; i < rows; i += kTileRows) {
    // A tile that runs past the last row repeats it, and stores the same results again.
#define HEDGEROW_EACH_ROW(step) step(0) step(1) step(2) step(3)
#define HEDGEROW_START(r)                              \
  const float* in##r = a[std::min(i + (r), rows - 1)]; \
  float* out##r = c[std::min(i + (r), rows - 1)];      \
  Vector first##r, second##r, third##r;                \
  LoadVectors<kVectors>(out##r, first##r, second##r, third##r);
#define HEDGEROW_ADD(r)                                    \
  const Vector factor##r = hn::Set(Floats(), in##r[step]); \
  first##r = hn::MulAdd(factor##r, first, first##r);       \
  second##r = hn::MulAdd(factor##r, second, second##r);    \
  third##r = hn::MulAdd(factor##r, third, third##r);
#define HEDGEROW_STORE(r) StoreVectors<kVectors>(first##r, second##r, third##r, out##r);
    HEDGEROW_EACH_ROW(HEDGEROW_START)
    const float* b_row = b;
#pragma GCC unroll 2
    for (const int64_t step : steps) {
      Vector first, second, third;
      LoadVectors<kVectors>(b_row, first, second, third);
      b_row += width;
      HEDGEROW_EACH_ROW(HEDGEROW_ADD)
    }
    HEDGEROW_EACH_ROW(HEDGEROW_STORE)
#undef HEDGEROW_STORE
#undef HEDGEROW_ADD
#undef HEDGEROW_START
#undef HEDGEROW_EACH_ROW
  }
}

}  // namespace

int64_t RoundToVectors(int64_t columns) {
  return (columns + LaneCount() - 1) / LaneCount() * LaneCount();
}

void AddStrips(IndexedRows<const float> a, std::span<const int64_t> steps, const float* b,
               int64_t rows, int64_t width, IndexedRows<float> c) {
  for (int64_t column = 0; column < width;) {
    // A strip of one vector has too few sums to keep the multipliers busy, so four are cut 2 + 2.
    const int64_t left = (width - column) / LaneCount();
    const int64_t vectors = left == 4 ? 2 : std::min<int64_t>(left, 3);
    const auto add = vectors == 3 ? AddStrip<3> : vectors == 2 ? AddStrip<2> : AddStrip<1>;
    for (int64_t p = 0; p < std::ssize(steps); p += kStepsAtOnce) {
      add(a, steps.subspan(p, std::min(kStepsAtOnce, std::ssize(steps) - p)),
          b + p * width + column, rows, width, {c.data + column, c.offsets, c.stride});
    }
    column += vectors * LaneCount();
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(RoundToVectors);
HWY_EXPORT(AddStrips);

int64_t VectorWidth(int64_t columns) { return HWY_DYNAMIC_DISPATCH(RoundToVectors)(columns); }

void AddIndexedProduct(IndexedRows<const float> a, std::span<const int64_t> steps, const float* b,
                       int64_t rows, int64_t width, IndexedRows<float> c) {
  HWY_DYNAMIC_DISPATCH(AddStrips)(a, steps, b, rows, width, c);
}

}  // namespace hedgerow::cpu
#endif
