// Loops shared by the kernels behind Gemm. Included once for each instruction set.
#if defined(HEDGEROW_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HEDGEROW_PRODUCT_INL_H_
#undef HEDGEROW_PRODUCT_INL_H_
#else
#define HEDGEROW_PRODUCT_INL_H_
#endif

#include "kernels/cpu/product.h"
#include "kernels/cpu/transpose.h"
#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

inline constexpr bool kProductsAreTuned = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

// Copies [rows, columns] of a matrix to aligned rows, and fills each with zeros up to `padded`.
HWY_INLINE void PackBlock(StridedMatrix from, int64_t rows, int64_t columns, int64_t padded,
                          float* HWY_RESTRICT to, int64_t to_stride) {
  const int64_t lanes = LaneCount();
  const int64_t whole = columns / lanes * lanes;
  for (int64_t j = whole; j < padded; j += lanes) {
    for (int64_t i = 0; i < rows; ++i)
      hn::Store(hn::Zero(Floats()), Floats(), to + i * to_stride + j);
  }
  if (from.column_stride != 1)
    return Transpose(from.data, from.column_stride, columns, rows, to, to_stride);
  for (int64_t i = 0; i < rows; ++i) {
    const float* row = from.data + i * from.row_stride;
    float* out = to + i * to_stride;
    for (int64_t j = 0; j < whole; j += lanes)
      hn::Store(hn::LoadU(Floats(), row + j), Floats(), out + j);
    if (whole == columns) continue;
    if (whole == 0) {
      std::memcpy(out, row, static_cast<size_t>(columns) * sizeof(float));
    } else {
      hn::StoreU(hn::LoadU(Floats(), row + columns - lanes), Floats(), out + columns - lanes);
    }
  }
}

// Copies a short run without a call.
HWY_INLINE void CopyFew(const float* from, int64_t n, float* to) {
  ForEachStrip(n, [&](auto tag, auto /*pair*/, int64_t column, int64_t second) HWY_ATTR {
    hn::StoreU(hn::LoadU(tag, from + column), tag, to + column);
    hn::StoreU(hn::LoadU(tag, from + column + second), tag, to + column + second);
  });
}

// Applies the gate, if there is one, to `count` elements of the product `c` from `first` on.
HWY_INLINE void ApplyGate(Epilogue epilogue, float* c, int64_t first, int64_t count) {
  if (epilogue.gate == nullptr) return;
  const auto pass = [gain = epilogue.gain](Vector x, Vector gate) HWY_ATTR {
    const Floats tag;
    return hn::IfThenElseZero(hn::Gt(gate, hn::Zero(tag)), hn::Mul(x, hn::Set(tag, gain)));
  };
  Map(count, c + first, pass, c + first, epilogue.gate + first);
}

// Writes the finished elements of a row of c from its sums, which may be in the same place. It
// leaves the gate to the caller. A zero comes out positive, so that leaving out a term of zero
// cannot change a bit.
HWY_INLINE void FinishRow(const float* sums, int64_t first_column, int64_t columns,
                          Epilogue epilogue, float* out) {
  const auto finish = [relu = epilogue.relu](Vector x) HWY_ATTR {
    const Vector zero = hn::Zero(Floats());
    return relu ? hn::IfThenZeroElse(hn::Le(x, zero), x) : x;
  };
  const auto positive_zero = [](Vector x) HWY_ATTR { return hn::Add(x, hn::Zero(Floats())); };
  if (epilogue.bias == nullptr) {
    return Map(columns, out, [&](Vector x) HWY_ATTR { return finish(positive_zero(x)); }, sums);
  }
  Map(
      columns, out,
      [&](Vector x, Vector bias) HWY_ATTR { return finish(hn::Add(positive_zero(x), bias)); }, sums,
      epilogue.bias + first_column);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
