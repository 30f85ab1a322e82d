#pragma once

#include <cstdint>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/parallel.h"

// The tuned kernels behind Gemm and Convolver, and what they share.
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

// Row i starts at data[offsets[i] x stride], or with no offsets at data[i x stride].
template <typename T>
struct IndexedRows {
  T* data;
  const int64_t* offsets;
  int64_t stride;

  T* operator[](int64_t i) const { return data + (offsets != nullptr ? offsets[i] : i) * stride; }
};

// The size of the fewest equal blocks of at most `most` that cover `count`.
constexpr int64_t EvenBlock(int64_t count, int64_t most) {
  return BlockCount(count, BlockCount(count, most));
}

// Whether this processor is one for which PackedGemm and SkippingGemm are made: x86 with AVX2 or
// better. Elsewhere they may not be called.
bool PackedGemmIsTuned();

// A matrix product that packs its right operand once for all threads, where BLIS packs it again
// for every tile. Each element is one chain of fused multiply-adds in order of k, so its bits
// depend on neither the dimensions nor the tiles.
void PackedGemm(const Product& product);

// A matrix product that leaves out the zeros of one operand. After a ReLU, most activations and
// most of their gradients are zero, in another pattern for each batch.
//
// Computes the same bits as PackedGemm, or does nothing and returns false. It declines if a sample
// shows too few zeros to gain time, or if the other operand is not finite, since 0 x infinity must
// give NaN. With `in_pairs`, two rows share their loads of b, and only the zeros that both have are
// skipped.
bool TrySkippingGemm(const Product& x, bool in_pairs);

// Whether `in_pairs` is faster on this processor.
bool PrefersPairsOfRows();

}  // namespace hedgerow::cpu
