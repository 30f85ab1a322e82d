#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace hedgerow::cpu {

// For each byte, the positions of its set bits, and then zeros.
alignas(64) inline constexpr auto kSetBits = [] {
  std::array<std::array<int32_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned rest = byte, i = 0; rest != 0; rest &= rest - 1, ++i) {
      table[byte][i] = std::countr_zero(rest);
    }
  }
  return table;
}();

}  // namespace hedgerow::cpu
