#pragma once

#include <cstdint>

namespace hedgerow::cpu {

// A row-major matrix, or the transpose of one.
struct Matrix {
  const float* data;
  bool transposed = false;
};

// Applied to each tile of a product while it is still in cache.
struct Epilogue {
  const float* bias = nullptr;  // one value for each column
  bool relu = false;
  // Shaped like the product. If it is given, an element is multiplied by `gain` where this is above
  // zero, and is zero elsewhere: the gradient of a ReLU, and of any dropout after it.
  const float* gate = nullptr;
  float gain = 1;
};

// c[m, n] = a[m, k] b[k, n], with the dimensions as they are after transposing. Tiles depend only
// on the dimensions; a row's last bits may change with them.
void Gemm(Matrix a, Matrix b, int64_t m, int64_t n, int64_t k, float* c, Epilogue epilogue = {});

}  // namespace hedgerow::cpu
