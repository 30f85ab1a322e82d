#pragma once

#include <cstdint>

#include "kernels/cpu/function_ref.h"

// A matrix product that packs its right operand once for all threads, where BLIS packs it again
// for every tile. Each element is one chain of fused multiply-adds in order of k, so its bits
// depend on neither the dimensions nor the tiles.
namespace hedgerow::cpu {

// Element (i, j) is data[i x row_stride + j x column_stride]. One of the strides is 1.
struct StridedMatrix {
  const float* data;
  int64_t row_stride;
  int64_t column_stride;
};

// Whether this processor is one for which PackedGemm is tuned: x86 with AVX2 or better.
bool PackedGemmIsTuned();

// c[m, n] = a[m, k] b[k, n], for dimensions above 0. Calls `finish(begin, end)` for each run of
// rows as soon as it is complete, on the thread that computed it.
void PackedGemm(StridedMatrix a, StridedMatrix b, int64_t m, int64_t n, int64_t k, float* c,
                FunctionRef<void(int64_t begin, int64_t end)> finish);

}  // namespace hedgerow::cpu
