#pragma once

#include <cstddef>
#include <cstdint>

// Rows of `n` >= 1 floats in fewer bytes, as docs/reference/model-format.md gives them. Encoding
// rounds to nearest, ties to even, and decoding is exact. So both give the same bits on any
// instruction set, and whether or not denormals are flushed.
namespace hedgerow::cpu {

inline constexpr float kLargestFp16 = 65504;
// Magnitudes from here on would round to infinity.
inline constexpr float kFp16Overflow = 65520;

// IEEE half precision, aligned to 2 bytes. Magnitudes must be below kFp16Overflow.
constexpr int64_t Fp16Bytes(int64_t n) { return 2 * n; }
void EncodeFp16(const float* values, int64_t n, std::byte* row);
void DecodeFp16(const std::byte* row, int64_t n, float* values);

// A bfloat16 scale, an int16 offset and a byte for each value, which is (byte + offset) x scale.
// That product fits a float, so 0 stays 0. Values must be finite. Each comes back within half the
// scale, or within the scale where the nearest multiple of it would overflow.
constexpr int64_t Int8Bytes(int64_t n) { return 4 + n; }
void EncodeInt8(const float* values, int64_t n, std::byte* row);
void DecodeInt8(const std::byte* row, int64_t n, float* values);

// Whether all values are finite, as they are in any row that was encoded here. What other rows
// decode to is unspecified.
bool IsFiniteFp16(const std::byte* row, int64_t n);
bool IsFiniteInt8(const std::byte* row, int64_t n);

}  // namespace hedgerow::cpu
