#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace hedgerow::cpu {

// Scratch memory that starts on a cache line, and only ever grows.
class AlignedFloats {
 public:
  // The floats hold arbitrary values, and last until the next call.
  float* Take(int64_t count) {
    constexpr size_t kAlignment = 64;
    const size_t needed = static_cast<size_t>(count) + kAlignment;
    if (storage_.size() < needed) storage_.resize(needed);
    void* start = storage_.data();
    size_t bytes = storage_.size() * sizeof(float);
    return static_cast<float*>(std::align(kAlignment, 1, start, bytes));
  }

 private:
  std::vector<float> storage_;
};

}  // namespace hedgerow::cpu
