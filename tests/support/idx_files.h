#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/temp_folder.h"

namespace hedgerow::testing {

// The bytes of an IDX file. `elements` need not agree with the header.
inline std::string Idx(char type, const std::vector<uint32_t>& extents, std::string_view elements) {
  std::string bytes = {0, 0, type, static_cast<char>(extents.size())};
  for (const uint32_t extent : extents) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(extent >> shift);
  }
  return bytes.append(elements);
}

// Writes NAME-images-idx3-ubyte and its labels: noisy squares of 10 classes, each of which has a
// bright band at its own height.
inline void WriteImages(const TempFolder& folder, const std::string& name, uint32_t count,
                        uint32_t side) {
  std::string images;
  std::string labels;
  uint32_t noise = count;
  for (uint32_t i = 0; i < count; ++i) {
    labels += static_cast<char>(i % 10);
    for (uint32_t pixel = 0; pixel < side * side; ++pixel) {
      noise = noise * 1664525 + 1013904223;
      const bool bright = pixel / side * 10 / side == i % 10;
      images += static_cast<char>((bright ? 192 : 0) + (noise >> 26));
    }
  }
  folder.Write(name + "-images-idx3-ubyte", Idx(8, {count, side, side}, images));
  folder.Write(name + "-labels-idx1-ubyte", Idx(8, {count}, labels));
}

}  // namespace hedgerow::testing
