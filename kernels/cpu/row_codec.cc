#include "kernels/cpu/row_codec.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/row_codec.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

// values[i] = widen(tag, narrow[i]), a vector at a time.
template <typename Narrow, typename Widen>
HWY_INLINE void WidenRow(const Narrow* narrow, int64_t n, float* values, const Widen& widen) {
  ForEachStrip(n, [&](auto tag, auto pair, int64_t column, int64_t second) HWY_ATTR {
    const hn::Rebind<Narrow, decltype(tag)> narrow_tag;
    hn::StoreU(widen(tag, hn::LoadU(narrow_tag, narrow + column)), tag, values + column);
    if constexpr (pair) {
      column += second;
      hn::StoreU(widen(tag, hn::LoadU(narrow_tag, narrow + column)), tag, values + column);
    }
  });
}

void WidenHalves(const std::byte* halves, int64_t n, float* values) {
  WidenRow(reinterpret_cast<const hwy::float16_t*>(halves), n, values,
           [](auto tag, auto narrow) HWY_ATTR { return hn::PromoteTo(tag, narrow); });
}

void WidenCodes(const std::byte* codes, int64_t n, int32_t offset, float scale, float* values) {
  WidenRow(reinterpret_cast<const uint8_t*>(codes), n, values, [=](auto tag, auto narrow) HWY_ATTR {
    const hn::Rebind<int32_t, decltype(tag)> integers;
    const auto levels = hn::Add(hn::PromoteTo(integers, narrow), hn::Set(integers, offset));
    return hn::Mul(hn::ConvertTo(tag, levels), hn::Set(tag, scale));
  });
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {
namespace {

constexpr uint16_t kHalfExponent = 0x7c00;
constexpr double kLargestCode = UINT8_MAX;

struct Int8Header {
  // The upper half of a float.
  uint16_t scale_bits;
  int16_t offset;

  static Int8Header Of(const std::byte* row) {
    Int8Header header{};
    std::memcpy(&header, row, sizeof(header));
    return header;
  }
  float scale() const { return std::bit_cast<float>(uint32_t{scale_bits} << 16); }
};
static_assert(sizeof(Int8Header) == Int8Bytes(0));

// Highway's own conversion truncates where the processor has none.
uint16_t NearestHalf(float value) {
  constexpr int kDroppedBits = 13;
  constexpr uint32_t kBiasDifference = (127 - 15) << 23;
  const uint32_t sign = std::bit_cast<uint32_t>(value) >> 16 & 0x8000;
  const float magnitude = std::abs(value);
  if (magnitude < 0x1p-14F) {
    return static_cast<uint16_t>(sign | static_cast<uint32_t>(std::rint(magnitude * 0x1p24F)));
  }
  const uint32_t bits = std::bit_cast<uint32_t>(magnitude) - kBiasDifference;
  const uint32_t odd = bits >> kDroppedBits & 1;
  const uint32_t under_half = (1U << (kDroppedBits - 1)) - 1;
  return static_cast<uint16_t>(sign | (bits + under_half + odd) >> kDroppedBits);
}

// The value that a thread which flushes denormals would read.
double WithoutDenormal(float value) { return std::abs(value) < FLT_MIN ? 0 : value; }

// The smallest normal scale with which the codes span the values, and the offset reaches them.
Int8Header ChooseInt8Header(double low, double high) {
  const double least =
      std::max({(high - low) / kLargestCode, std::max(-low, high) / INT16_MAX, double{FLT_MIN}});
  Int8Header header{static_cast<uint16_t>(std::bit_cast<uint32_t>(static_cast<float>(least)) >> 16),
                    0};
  if (header.scale() < least) ++header.scale_bits;
  header.offset = static_cast<int16_t>(std::rint(low / header.scale()));
  return header;
}

}  // namespace

HWY_EXPORT(WidenHalves);
HWY_EXPORT(WidenCodes);

void EncodeFp16(const float* values, int64_t n, std::byte* row) {
  for (int64_t i = 0; i < n; ++i) {
    const uint16_t half = NearestHalf(values[i]);
    std::memcpy(row + Fp16Bytes(i), &half, sizeof(half));
  }
}

void DecodeFp16(const std::byte* row, int64_t n, float* values) {
  HWY_DYNAMIC_DISPATCH(WidenHalves)(row, n, values);
}

bool IsFiniteFp16(const std::byte* row, int64_t n) {
  bool finite = true;
  for (int64_t i = 0; i < n; ++i) {
    uint16_t half = 0;
    std::memcpy(&half, row + Fp16Bytes(i), sizeof(half));
    finite &= (half & kHalfExponent) != kHalfExponent;
  }
  return finite;
}

void EncodeInt8(const float* values, int64_t n, std::byte* row) {
  const auto [low, high] = std::minmax_element(values, values + n);
  const Int8Header header = ChooseInt8Header(WithoutDenormal(*low), WithoutDenormal(*high));
  std::memcpy(row, &header, sizeof(header));
  const double scale = header.scale();
  const double last_finite = std::floor(FLT_MAX / scale);
  const double first = std::max<double>(header.offset, -last_finite);
  const double last = std::min(header.offset + kLargestCode, last_finite);
  for (int64_t i = 0; i < n; ++i) {
    const double level = std::clamp(std::rint(WithoutDenormal(values[i]) / scale), first, last);
    row[Int8Bytes(i)] = static_cast<std::byte>(static_cast<int>(level) - header.offset);
  }
}

void DecodeInt8(const std::byte* row, int64_t n, float* values) {
  const Int8Header header = Int8Header::Of(row);
  HWY_DYNAMIC_DISPATCH(WidenCodes)(row + sizeof(header), n, header.offset, header.scale(), values);
}

bool IsFiniteInt8(const std::byte* row, int64_t n) {
  const Int8Header header = Int8Header::Of(row);
  return std::all_of(row + sizeof(header), row + Int8Bytes(n), [&](std::byte code) {
    return std::isfinite(static_cast<float>(std::to_integer<int>(code) + header.offset) *
                         header.scale());
  });
}

}  // namespace hedgerow::cpu
#endif
