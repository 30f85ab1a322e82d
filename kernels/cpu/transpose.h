#pragma once

#include <cstdint>

namespace hedgerow::cpu {

// to[j x to_stride + i] = from[i x from_stride + j], for i < rows and j < columns. On one thread,
// for blocks that fit the cache.
void Transpose(const float* from, int64_t from_stride, int64_t rows, int64_t columns, float* to,
               int64_t to_stride);

}  // namespace hedgerow::cpu
