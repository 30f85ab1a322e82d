#pragma once

#include <cstdint>

namespace hedgerow {

// The count given to a row that was loaded without one, from an export or a file of rows. It is so
// large that the row is never taken for a rare one. Training adds to it as to any other count.
inline constexpr uint32_t kUnknownCount = 0xfff00000;

// The occurrences that this table has counted itself, without kUnknownCount. A saturated count is
// left as it is.
constexpr uint32_t SeenCount(uint32_t count) {
  return count >= kUnknownCount && count != UINT32_MAX ? count - kUnknownCount : count;
}

}  // namespace hedgerow
