#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace hedgerow {

// Consecutive lines of a file, each with its line feed.
struct LineRun {
  std::string_view text = {};
  // Where each line's line feed stands in the text.
  std::span<const int64_t> ends = {};
};

}  // namespace hedgerow
