#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cpu/keyed_gemm.h"
#include "kernels/cpu/processor.h"

// Products with a matrix that is rounded to INT8, in 16-bit fixed point. Each run of a row's inputs
// is scaled by itself, so that its magnitudes add up to just under 2^15 and no sum can overflow.
// Each product is rounded by itself, and their sum is exact. So a row's result depends on neither
// the other rows, nor the threads, nor the instruction set.
namespace hedgerow::cpu {

// b[k, n], rounded as by RoundToInt8 and packed. A word is two 16-bit integers in a float's place:
// word j of a row holds the columns j and j + width.
struct IntegerMatrix {
  // Each field of `keyed` is a run. Its groups are not read.
  IntegerMatrix(const float* b, int64_t k, int64_t n, KeyedColumns keyed = {});
  IntegerMatrix(const IntegerMatrix&) = delete;
  IntegerMatrix& operator=(const IntegerMatrix&) = delete;
  ~IntegerMatrix() = default;

  int64_t depth;
  int64_t columns;
  int64_t width;
  KeyedColumns fields;
  std::vector<float> scales;
  // [depth, width], unless the matrix has `blocks`.
  std::vector<float> words;
  // The same in the layout of the kernel that skips zeros, if that is used.
  AlignedFloats block_storage;
  float* blocks = nullptr;
};

// c[m, n] = a[m, k] b. `groups` is as in KeyedColumns, and null if b has no fields. A row of `a`
// that is not finite gives NaNs. The epilogue may have no gate.
void IntegerGemm(const float* a, int64_t m, const IntegerMatrix& b, const int32_t* groups, float* c,
                 Epilogue epilogue = {});

}  // namespace hedgerow::cpu
