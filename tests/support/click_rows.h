#pragma once

#include <cstdint>
#include <string>

#include "framework/base/text.h"
#include "kernels/math/random.h"

namespace hedgerow::testing {

inline constexpr const char* kClickHeader = "click,user,price,row\n";

// Lines under that header. A row depends only on its number, and its label on its user.
inline std::string ClickRows(int64_t first, int64_t count) {
  const math::RandomStream random(14);
  std::string text;
  for (int64_t row = first; row < first + count; ++row) {
    const uint64_t user = random.Bits(3 * row) % 40;
    const int click = random.Bits(3 * row + 1) % 100 < user + 5 ? 1 : 0;
    text += StrCat(click, ",u", user, ",", random.Bits(3 * row + 2) % 90 + 10, ",", row, "\n");
  }
  return text;
}

inline std::string ClickLog(int64_t first, int64_t count) {
  return kClickHeader + ClickRows(first, count);
}

}  // namespace hedgerow::testing
