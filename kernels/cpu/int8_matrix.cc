#include "kernels/cpu/int8_matrix.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace hedgerow::cpu {
namespace {

// The scale lacks its last 7 bits, so that its product with any value is exact. One that is not a
// normal number would depend on the processor's float mode.
float ScaleFor(float largest) {
  constexpr uint32_t kLastBits = 0x7f;
  if (!std::isfinite(largest)) return std::numeric_limits<float>::quiet_NaN();
  const float scale = largest / Int8Matrix::kLargest;
  if (scale < std::numeric_limits<float>::min()) return 0;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(scale) & ~kLastBits);
}

}  // namespace

Int8Matrix RoundToInt8(const float* matrix, int64_t rows, int64_t columns) {
  Int8Matrix rounded{std::vector<float>(columns), std::vector<int8_t>(rows * columns)};
  std::vector<float>& scales = rounded.scales;
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      const float size = std::abs(matrix[i * columns + j]);
      if (size > scales[j] || std::isnan(size)) scales[j] = size;
    }
  }
  std::ranges::transform(scales, scales.begin(), ScaleFor);
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      const float value = scales[j] > 0 ? std::rint(matrix[i * columns + j] / scales[j]) : 0;
      rounded.values[i * columns + j] = static_cast<int8_t>(value);
    }
  }
  return rounded;
}

void Expand(const Int8Matrix& matrix, float* out) {
  const size_t columns = matrix.scales.size();
  for (size_t row = 0; row < matrix.values.size(); row += columns) {
    for (size_t j = 0; j < columns; ++j) {
      out[row + j] = static_cast<float>(matrix.values[row + j]) * matrix.scales[j];
    }
  }
}

}  // namespace hedgerow::cpu
