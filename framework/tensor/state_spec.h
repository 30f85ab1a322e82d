#pragma once

#include <cstdint>
#include <string>

namespace hedgerow {

// A named slice of floats that an optimizer or a hook keeps beside some weights. It is saved with
// them, and found again by its name.
struct StateSpec {
  // kSingle is one float for a whole dense parameter; tables have no such state.
  enum class Extent : uint8_t { kPerElement, kPerRow, kSingle };

  std::string name;
  Extent extent = Extent::kPerElement;
  float initial = 0;
  // Each value is 0 or 1, so a dense parameter saves it as one bit.
  bool binary = false;

  // The slice's floats for `height` rows of `width`.
  int64_t Floats(int64_t height, int64_t width) const {
    if (extent == Extent::kSingle) return 1;
    return extent == Extent::kPerRow ? height : height * width;
  }
};

}  // namespace hedgerow
