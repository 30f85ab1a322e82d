#include "kernels/cpu/row_codec.h"

#include <bit>
#include <cfloat>
#include <cmath>

#include "kernels/cpu/processor.h"
#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

constexpr uint16_t kHalfSign = 0x8000;
constexpr uint16_t kHalfInfinity = 0x7c00;

float PlainHalfValue(uint16_t half) {
  const int exponent = half >> 10 & 31;
  const int mantissa = half & 1023;
  const double magnitude =
      exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(1024 + mantissa, exponent - 25);
  return static_cast<float>((half & kHalfSign) != 0 ? -magnitude : magnitude);
}

uint16_t EncodedHalf(float value) {
  uint16_t half = 0;
  cpu::EncodeFp16(&value, 1, reinterpret_cast<std::byte*>(&half));
  return half;
}

std::vector<std::byte> EncodedInt8(const std::vector<float>& values) {
  Guarded<std::byte> row(cpu::Int8Bytes(std::ssize(values)));
  cpu::EncodeInt8(values.data(), std::ssize(values), row.data());
  return row.Values();
}

std::vector<float> DecodedInt8(const std::vector<std::byte>& bytes) {
  Guarded<std::byte> row(bytes);
  const int64_t n = std::ssize(bytes) - 4;
  return Output(n, [&](float* out) { cpu::DecodeInt8(row.data(), n, out); });
}

std::vector<double> PlainInt8Values(const std::vector<std::byte>& row) {
  const auto at = [&](size_t i) { return std::to_integer<uint32_t>(row[i]); };
  const double scale = std::bit_cast<float>(at(0) << 16 | at(1) << 24);
  const double offset = static_cast<int16_t>(at(2) | at(3) << 8);
  std::vector<double> values(row.size() - 4);
  for (size_t i = 0; i < values.size(); ++i) values[i] = (at(4 + i) + offset) * scale;
  return values;
}

// The bound of docs/guides/checkpoints.md. A scale that is rounded up grows by less than 1 part in
// 128.
double Int8Tolerance(const std::vector<float>& values) {
  const auto [low, high] = std::ranges::minmax(values);
  const double error = std::max((double{high} - low) / 510, std::max(-low, high) / 65534.0);
  return std::max(error * 129 / 128, double{FLT_MIN});
}

TEST(RowCodec, EveryFp16PatternDecodesExactlyOrIsKnownNotToBeFinite) {
  std::vector<uint16_t> halves;
  std::vector<float> expected;
  for (int pattern = 0; pattern <= UINT16_MAX; ++pattern) {
    const auto half = static_cast<uint16_t>(pattern);
    const bool finite = (half & ~kHalfSign) < kHalfInfinity;
    const uint16_t row[] = {0, half, 0};
    ASSERT_EQ(cpu::IsFiniteFp16(reinterpret_cast<const std::byte*>(row), 3), finite) << half;
    if (!finite) continue;
    halves.push_back(half);
    expected.push_back(PlainHalfValue(half));
    ASSERT_EQ(EncodedHalf(expected.back()), half);
  }
  ForEachInstructionSet([&] {
    const cpu::FlushDenormals as_in_a_task;
    const std::vector<float> decoded = Output(std::ssize(halves), [&](float* out) {
      cpu::DecodeFp16(reinterpret_cast<const std::byte*>(halves.data()), std::ssize(halves), out);
    });
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(decoded)),
                                   std::as_bytes(std::span(std::as_const(expected)))));
  });
}

TEST(RowCodec, Fp16RoundsToNearestAndTiesToEvenBetweenEveryTwoNeighbours) {
  for (uint16_t below = 0; below + 1 < kHalfInfinity; ++below) {
    const auto above = static_cast<uint16_t>(below + 1);
    const float tie = (PlainHalfValue(below) + PlainHalfValue(above)) / 2;
    ASSERT_EQ(EncodedHalf(std::nextafter(tie, 0.0F)), below);
    ASSERT_EQ(EncodedHalf(tie), below % 2 == 0 ? below : above);
    ASSERT_EQ(EncodedHalf(-std::nextafter(tie, kInf)), above | kHalfSign);
  }
  EXPECT_EQ(PlainHalfValue(EncodedHalf(std::nextafter(cpu::kFp16Overflow, 0.0F))),
            cpu::kLargestFp16);
  EXPECT_EQ(EncodedHalf(FLT_TRUE_MIN), 0);
}

TEST(RowCodec, RowsOfAnyWidthDecodeAsThePlainFormulasSay) {
  ForEachInstructionSet([] {
    for (const int64_t n : kAwkwardSizes) {
      if (n == 0) continue;
      const std::vector<float> values = RandomFloats(n, n);
      const std::vector<std::byte> row = EncodedInt8(values);
      EXPECT_TRUE(Close(DecodedInt8(row), PlainInt8Values(row), 0)) << n;

      Guarded<uint16_t> halves(n);
      auto* bytes = reinterpret_cast<std::byte*>(halves.data());
      cpu::EncodeFp16(values.data(), n, bytes);
      std::vector<double> expected(values.size());
      std::ranges::transform(halves.Values(), expected.begin(), PlainHalfValue);
      EXPECT_TRUE(
          Close(Output(n, [&](float* out) { cpu::DecodeFp16(bytes, n, out); }), expected, 0));
      EXPECT_TRUE(Close(values, expected, 0x1p-11, 0x1p-14)) << n;
    }
  });
}

TEST(RowCodec, Int8KeepsItsBoundAtEveryMagnitudeWhetherOrNotDenormalsAreFlushed) {
  const std::pair<float, float> ranges[] = {{-1, 1}, {0, 1}, {-1, -0.5F}, {0.999F, 1}};
  for (int exponent = -140; exponent <= 127; ++exponent) {
    for (const auto& [low, high] : ranges) {
      std::vector<float> values = RandomFloats(17, 200 + exponent, low, high);
      for (float& value : values) value = std::ldexp(value, exponent);
      const std::vector<std::byte> row = EncodedInt8(values);
      const std::vector<float> decoded = DecodedInt8(row);
      const double tolerance = Int8Tolerance(values);
      for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_NEAR(decoded[i], values[i], tolerance) << exponent << " " << low;
      }
      const cpu::FlushDenormals as_in_a_task;
      ASSERT_EQ(EncodedInt8(values), row) << exponent;
      ASSERT_EQ(DecodedInt8(row), decoded) << exponent;
    }
  }
}

TEST(RowCodec, Int8KeepsZerosAndStaysFiniteAtTheEndsOfTheFloats) {
  const std::vector<std::vector<float>> rows = {
      {0, 0, 0}, {-0.37F, 0, 0.011F}, {-FLT_MAX, 0, FLT_MAX}, {0, FLT_MAX}, {-FLT_MAX, -FLT_MAX}};
  for (const std::vector<float>& values : rows) {
    const std::vector<std::byte> row = EncodedInt8(values);
    EXPECT_TRUE(cpu::IsFiniteInt8(row.data(), std::ssize(values)));
    const std::vector<float> decoded = DecodedInt8(row);
    for (size_t i = 0; i < values.size(); ++i) {
      EXPECT_NEAR(decoded[i], values[i], values[i] == 0 ? 0 : 2 * Int8Tolerance(values));
    }
  }
}

TEST(RowCodec, Int8HasTheBytesOfTheFormatAndKnowsAScaleThatOverflows) {
  const auto bytes = [](std::initializer_list<int> numbers) {
    std::vector<std::byte> row;
    for (const int number : numbers) row.push_back(static_cast<std::byte>(number));
    return row;
  };
  EXPECT_EQ(EncodedInt8({-1, 0, 0.25F, 0.75F, 126.5F}),
            bytes({0x00, 0x3f, 0xfe, 0xff, 0x00, 0x02, 0x02, 0x04, 0xff}));
  EXPECT_TRUE(cpu::IsFiniteInt8(bytes({0x00, 0x7f, 0, 0, 0, 1}).data(), 2));
  EXPECT_FALSE(cpu::IsFiniteInt8(bytes({0x00, 0x7f, 0, 0, 0, 2}).data(), 2));
  EXPECT_FALSE(cpu::IsFiniteInt8(bytes({0xc0, 0x7f, 0, 0, 0, 0}).data(), 2));
}

}  // namespace
}  // namespace hedgerow::testing
