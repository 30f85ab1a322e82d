#pragma once

#include <cstdint>
#include <span>

// A matrix product whose left operand is read in place through tables of offsets, so that a
// convolution need not copy out its windows.
namespace hedgerow::cpu {

// Row i starts at data[offsets[i] x stride], or with no offsets at data[i x stride].
template <typename T>
struct IndexedRows {
  T* data;
  const int64_t* offsets;
  int64_t stride;

  T* operator[](int64_t i) const { return data + (offsets != nullptr ? offsets[i] : i) * stride; }
};

// `columns`, rounded up to whole vectors.
int64_t VectorWidth(int64_t columns);

// c[i][j] += the sum, in order of p, of a[i][steps[p]] b[p x width + j], for i < rows and
// j < width, on one thread. `width` is a VectorWidth, and the rows of c do not overlap. Columns do
// not mix, so those that only fill a vector may hold anything.
void AddIndexedProduct(IndexedRows<const float> a, std::span<const int64_t> steps, const float* b,
                       int64_t rows, int64_t width, IndexedRows<float> c);

}  // namespace hedgerow::cpu
