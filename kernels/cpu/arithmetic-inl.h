// The two kinds of arithmetic that a product's loops run in. Included once for each instruction
// set.
#if defined(HEDGEROW_ARITHMETIC_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HEDGEROW_ARITHMETIC_INL_H_
#undef HEDGEROW_ARITHMETIC_INL_H_
#else
#define HEDGEROW_ARITHMETIC_INL_H_
#endif

#include <bit>
#include <limits>
#include <utility>

#include "kernels/cpu/integer_gemm.h"
#include "kernels/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

// Operands and sums lie in memory as floats in both kinds, so that the two share their loops.
struct InFloats {
  using Sums = Floats;
  static constexpr bool kIntegers = false;

  static HWY_INLINE Vector AddProduct(Vector a, Vector b, Vector sum) {
    return hn::MulAdd(a, b, sum);
  }
};

// Operands and sums are words, as in IntegerMatrix. An input is in both halves of its word.
struct InIntegers {
  using Sums = hn::RebindToSigned<Floats>;
  static constexpr bool kIntegers = true;

  static HWY_INLINE hn::Vec<Sums> AddProduct(Vector a, Vector b, hn::Vec<Sums> sum) {
    const Sums tag;
#if HWY_TARGET == HWY_SCALAR
    const auto half = [&](int shift) -> uint32_t {
      const auto of = [&](auto word) {
        return static_cast<int16_t>(std::bit_cast<uint32_t>(hn::GetLane(word)) >> shift);
      };
      return static_cast<uint16_t>(of(sum) + ((of(a) * of(b) + 0x4000) >> 15));
    };
    return hn::Set(tag, static_cast<int32_t>(half(0) | half(16) << 16));
#else
    const hn::Repartition<int16_t, Sums> halves;
    const auto product = hn::MulFixedPoint15(hn::BitCast(halves, a), hn::BitCast(halves, b));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    // Given hn::Add, GCC keeps each sum under two types, and runs out of registers.
    asm("vpaddw %1, %0, %0" : "+v"(sum.raw) : "v"(hn::BitCast(tag, product).raw));
    return sum;
#else
    return hn::BitCast(tag, hn::Add(hn::BitCast(halves, sum), product));
#endif
#endif
  }

  // The two sums of each word, by the scale from RoundToWords.
  static HWY_INLINE Vector Lower(hn::Vec<Sums> sums, float scale) {
    return hn::Mul(hn::ConvertTo(Floats(), hn::ShiftLeft<16>(sums)), hn::Set(Floats(), scale));
  }
  static HWY_INLINE Vector Upper(hn::Vec<Sums> sums, float scale) {
    const auto upper = hn::And(sums, hn::Set(Sums(), -0x10000));
    return hn::Mul(hn::ConvertTo(Floats(), upper), hn::Set(Floats(), scale));
  }
};

// The sums are a parameter pack, as Highway's vectors may be sizeless types. They run along the
// tile's shorter side first, whose operands stay in registers.
template <typename Arithmetic, size_t kHeight, size_t... kSum, typename Take, typename... Sum>
HWY_INLINE void AddUpTile(std::index_sequence<kSum...> /*sums*/, StridedMatrix a, StridedMatrix b,
                          int64_t depth, const Take& take, Sum... sums) {
  const Floats tag;
  const size_t lanes = hn::Lanes(tag);
  constexpr size_t kVectors = sizeof...(kSum) / kHeight;
  constexpr size_t kRow[] = {(kHeight < kVectors ? kSum % kHeight : kSum / kVectors)...};
  constexpr size_t kVector[] = {(kHeight < kVectors ? kSum / kHeight : kSum % kVectors)...};
#pragma GCC unroll 2
  for (int64_t p = 0; p < depth; ++p, a.data += a.column_stride, b.data += b.row_stride) {
    ((sums = Arithmetic::AddProduct(hn::Set(tag, a.data[kRow[kSum] * a.row_stride]),
                                    hn::LoadU(tag, b.data + kVector[kSum] * lanes), sums)),
     ...);
  }
  (take(sums, kRow[kSum], kVector[kSum] * lanes), ...);
}

template <typename Arithmetic, size_t kHeight, size_t... kSum, typename Take>
HWY_INLINE void StartTile(std::index_sequence<kSum...> each_sum, StridedMatrix a, StridedMatrix b,
                          int64_t depth, const Take& take) {
  AddUpTile<Arithmetic, kHeight>(each_sum, a, b, depth, take,
                                 (void(kSum), hn::Zero(typename Arithmetic::Sums()))...);
}

// Multiplies kHeight rows of a by kVectors vectors of the columns of b, which is not transposed,
// and calls take(sums, row, column) with each vector of the product.
template <typename Arithmetic, size_t kHeight, size_t kVectors, typename Take>
HWY_INLINE void ForTile(StridedMatrix a, StridedMatrix b, int64_t depth, const Take& take) {
  StartTile<Arithmetic, kHeight>(std::make_index_sequence<kHeight * kVectors>(), a, b, depth, take);
}

// Rounds a run of at most kLongestRun inputs to words, and returns the scale of their sums.
HWY_INLINE float RoundToWords(const float* x, int64_t n, float* words) {
  // What is left of 2^15 covers the roundings.
  constexpr float kRange = 32000;
  static_assert(kRange + kLongestRun < 32767);
  // A product is divided by 2^15, a weight shifted by 8 bits, and a sum read as 16 bits higher.
  constexpr float kShifts = 0x1p-9F;
  constexpr float kNegligible = 1e-25F;
  const float total = SumInQuads(n, [](auto value) { return value < 0 ? -value : value; }, x);
  const bool finite = total <= std::numeric_limits<float>::max();
  if (!finite || total < kNegligible) {
    std::fill_n(words, n, 0.0F);
    return finite ? 0 : std::numeric_limits<float>::quiet_NaN();
  }
  const float factor = kRange / total;
  const auto put = [&](auto tag, int64_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(tag)> bits;
    const auto scaled = hn::Mul(hn::LoadU(tag, x + i), hn::Set(tag, factor));
    // The sum's last bits are the nearest integer.
    const auto rounded = hn::BitCast(bits, hn::Add(scaled, hn::Set(tag, 0x1.8p23F)));
    const auto word = hn::Or(hn::And(rounded, hn::Set(bits, 0xffff)), hn::ShiftLeft<16>(rounded));
    hn::StoreU(hn::BitCast(tag, word), tag, words + i);
  };
  ForEachStrip(n, [&](auto tag, auto /*pair*/, int64_t column, int64_t second) HWY_ATTR {
    put(tag, column);
    put(tag, column + second);
  });
  return total * (kShifts / kRange);
}

// Writes columns of a row of c from its sums over the runs.
HWY_INLINE void FinishIntegerRow(float* sums, const IntegerMatrix& b, int64_t first_column,
                                 int64_t columns, Epilogue epilogue, float* row) {
  columns = std::min(columns, b.columns - first_column);
  const auto scale = [](Vector sum, Vector factor) HWY_ATTR { return hn::Mul(sum, factor); };
  Map(columns, sums, scale, sums, b.scales.data() + first_column);
  FinishRow(sums, first_column, columns, epilogue, row + first_column);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
