#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace hedgerow::testing {

// For comparing floats exactly: unlike ==, this tells 0 from -0 and finds NaN equal to itself.
inline std::vector<uint32_t> Bits(std::span<const float> values) {
  std::vector<uint32_t> bits;
  bits.reserve(values.size());
  for (const float value : values) bits.push_back(std::bit_cast<uint32_t>(value));
  return bits;
}

}  // namespace hedgerow::testing
