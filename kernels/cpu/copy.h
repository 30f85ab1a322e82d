#pragma once

#include <cstddef>
#include <cstdint>

namespace hedgerow::cpu {

// Copies `rows` runs of `row_bytes` between arrays whose rows start the given strides apart.
void CopyRows(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
              int64_t rows, int64_t row_bytes);

// The same on the calling thread.
void CopyRowsHere(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
                  int64_t rows, int64_t row_bytes);

}  // namespace hedgerow::cpu
