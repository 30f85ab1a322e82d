#pragma once

#include <cstdint>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"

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

// The sum of term(inputs[i]...) over [0, n), in the same order on every processor. `term` takes
// floats or quads.
template <typename Term, typename... Input>
[[gnu::always_inline]] inline float SumInQuads(int64_t n, const Term& term,
                                               const Input*... inputs) {
  FloatQuad sums[4] = {};
  int64_t i = 0;
  for (; i + 16 <= n; i += 16) {
    for (int64_t q = 0; q < 4; ++q) sums[q] += term(LoadQuad(inputs + i + 4 * q)...);
  }
  FloatQuad all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  for (; i + 4 <= n; i += 4) all += term(LoadQuad(inputs + i)...);
  float sum = (all[0] + all[1]) + (all[2] + all[3]);
  for (; i < n; ++i) sum += term(inputs[i]...);
  return sum;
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

struct IntegerMatrix;

// The kernels behind IntegerGemm. The first skips the zeros of a, needs a tuned
// processor, and takes words[k, n] as PackForSkipping has laid them out in `storage`.
void SkippingIntegerGemm(const float* a, int64_t m, const IntegerMatrix& b, float* c,
                         Epilogue epilogue);
float* PackForSkipping(const float* words, int64_t k, int64_t n, AlignedFloats& storage);
void KeyedIntegerGemm(const float* a, int64_t m, const IntegerMatrix& b, const int32_t* groups,
                      float* c, Epilogue epilogue);

}  // namespace hedgerow::cpu
