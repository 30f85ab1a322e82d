#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace hedgerow {

// Consecutive lines of a file, each with its line feed.
struct LineRun {
  std::string_view text = {};
  // Where each line's line feed stands in the text.
  std::span<const int64_t> ends = {};
  // If it is not null, the text and cpu::kTextPadding bytes after it stay as they are while a copy
  // of this lives. Only the thread that is reading may drop that copy.
  std::shared_ptr<const void> owner = {};
};

}  // namespace hedgerow
