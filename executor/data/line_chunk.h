#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/cpu/text_scan.h"

namespace hedgerow {

// The lines of one batch, each followed by a line feed and all by cpu::kTextPadding bytes.
class LineChunk {
 public:
  struct Line {
    int64_t begin;
    int32_t size;
    // What LineFormat::Screen said of the line.
    int32_t layout;
    // The file's name outlives the chunk.
    const std::string* file;
    int64_t number;
  };

  void Add(std::string_view line, int32_t layout, const std::string& file, int64_t number) {
    const int64_t end = size_ + std::ssize(line) + 1;
    if (std::ssize(text_) < end + cpu::kTextPadding) text_.resize(end + cpu::kTextPadding);
    std::memcpy(text_.data() + size_, line.data(), line.size());
    text_[end - 1] = '\n';
    lines_.push_back({size_, static_cast<int32_t>(line.size()), layout, &file, number});
    size_ = end;
  }

  // Keeps the memory.
  void Clear() {
    lines_.clear();
    size_ = 0;
  }

  std::span<const Line> lines() const { return lines_; }
  std::string_view text() const { return {text_.data(), static_cast<size_t>(size_)}; }

 private:
  std::vector<Line> lines_;
  std::vector<char> text_;
  int64_t size_ = 0;
};

}  // namespace hedgerow
