#pragma once

#include <cstdint>
#include <vector>

namespace hedgerow::cpu {

// A row-major matrix whose element (i, j) stands for values[i, j] x scales[j].
struct Int8Matrix {
  // The largest magnitude of a value.
  static constexpr int kLargest = 127;

  std::vector<float> scales;
  std::vector<int8_t> values;
};

// Zeros stay zeros. Rounding what Expand gives changes nothing, so a matrix may be saved and loaded
// any number of times. A column that is not finite gets a NaN for its scale.
Int8Matrix RoundToInt8(const float* matrix, int64_t rows, int64_t columns);

void Expand(const Int8Matrix& matrix, float* out);

}  // namespace hedgerow::cpu
