#pragma once

#include <cstdint>

namespace hedgerow {

// The count of a row that has come without one, from an export or a file of rows. Training adds to
// it as to any other, so such a row never passes for a rare one.
inline constexpr uint32_t kUnknownCount = 0xfff00000;

// The occurrences that the table has seen for itself. A count that has stopped at its limit stays.
constexpr uint32_t SeenCount(uint32_t count) {
  return count >= kUnknownCount && count != UINT32_MAX ? count - kUnknownCount : count;
}

}  // namespace hedgerow
