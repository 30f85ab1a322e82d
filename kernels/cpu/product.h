#pragma once

#include <cstdint>

#include "kernels/cpu/gemm.h"

// What the kernels behind Gemm share.
namespace hedgerow::cpu {

// Element (i, j) is data[i x row_stride + j x column_stride]. One of the strides is 1.
struct StridedMatrix {
  const float* data;
  int64_t row_stride;
  int64_t column_stride;

  StridedMatrix From(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  StridedMatrix Transposed() const { return {data, column_stride, row_stride}; }
};

// c[m, n] = a[m, k] b[k, n], and then the epilogue. All dimensions are above 0.
struct Product {
  StridedMatrix a;
  StridedMatrix b;
  int64_t m;
  int64_t n;
  int64_t k;
  float* c;
  Epilogue epilogue;
};

constexpr int64_t BlockCount(int64_t count, int64_t size) { return (count + size - 1) / size; }

// The size of the fewest equal blocks of at most `most` that cover `count`.
constexpr int64_t EvenBlock(int64_t count, int64_t most) {
  return BlockCount(count, BlockCount(count, most));
}

}  // namespace hedgerow::cpu
