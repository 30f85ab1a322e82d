#include "framework/table/row_precision.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "framework/base/error.h"
#include "kernels/cpu/row_codec.h"

namespace hedgerow {
namespace {

constexpr std::array<std::string_view, 3> kPrecisionNames = {"fp32", "fp16", "int8"};

}  // namespace

std::string_view NameOf(RowPrecision precision) {
  return kPrecisionNames[static_cast<size_t>(precision)];
}

RowPrecision ParseRowPrecision(std::string_view name) {
  const auto* const found = std::ranges::find(kPrecisionNames, name);
  Require(found != kPrecisionNames.end(), Quoted{name}, " is none of fp32, fp16 and int8");
  return static_cast<RowPrecision>(found - kPrecisionNames.begin());
}

int64_t WeightBytes(RowPrecision precision, int64_t width) {
  if (precision == RowPrecision::kFp32) return width * int64_t{sizeof(float)};
  return precision == RowPrecision::kFp16 ? cpu::Fp16Bytes(width) : cpu::Int8Bytes(width);
}

RowPrecision PrecisionForWidth(RowPrecision wanted, int64_t width) {
  const bool too_narrow =
      wanted == RowPrecision::kInt8 && cpu::Int8Bytes(width) >= cpu::Fp16Bytes(width);
  return too_narrow ? RowPrecision::kFp16 : wanted;
}

void RequireEncodable(RowPrecision precision, std::span<const float> weights, uint64_t key) {
  if (precision == RowPrecision::kFp32) return;
  for (const float weight : weights) {
    if (!std::isfinite(weight))
      throw Error(StrCat("the row of key ", key, " holds NaN or infinity"));
    Require(precision != RowPrecision::kFp16 || std::abs(weight) < cpu::kFp16Overflow,
            "the row of key ", key, " holds ", weight, ", and fp16 has no magnitude above ",
            cpu::kLargestFp16);
  }
}

void EncodeWeights(RowPrecision precision, std::span<const float> weights, void* stored) {
  auto* bytes = static_cast<std::byte*>(stored);
  switch (precision) {
    case RowPrecision::kFp32:
      std::memcpy(bytes, weights.data(), weights.size_bytes());
      return;
    case RowPrecision::kFp16:
      return cpu::EncodeFp16(weights.data(), std::ssize(weights), bytes);
    case RowPrecision::kInt8:
      return cpu::EncodeInt8(weights.data(), std::ssize(weights), bytes);
  }
}

void DecodeWeights(RowPrecision precision, const void* stored, std::span<float> weights) {
  const auto* bytes = static_cast<const std::byte*>(stored);
  switch (precision) {
    case RowPrecision::kFp32:
      std::memcpy(weights.data(), bytes, weights.size_bytes());
      return;
    case RowPrecision::kFp16:
      return cpu::DecodeFp16(bytes, std::ssize(weights), weights.data());
    case RowPrecision::kInt8:
      return cpu::DecodeInt8(bytes, std::ssize(weights), weights.data());
  }
}

}  // namespace hedgerow
