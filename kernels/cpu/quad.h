#pragma once

#include <cstring>

// Four floats in a register, for kernels that only move data and so gain little from a version
// for each instruction set.
namespace hedgerow::cpu {

using FloatQuad = float __attribute__((vector_size(4 * sizeof(float))));

inline FloatQuad LoadQuad(const float* from) {
  FloatQuad quad;
  std::memcpy(&quad, from, sizeof(quad));
  return quad;
}
inline void StoreQuad(FloatQuad quad, float* to) { std::memcpy(to, &quad, sizeof(quad)); }

// a0 b0 a1 b1, and a2 b2 a3 b3.
inline FloatQuad ZipLow(FloatQuad a, FloatQuad b) {
  return __builtin_shufflevector(a, b, 0, 4, 1, 5);
}
inline FloatQuad ZipHigh(FloatQuad a, FloatQuad b) {
  return __builtin_shufflevector(a, b, 2, 6, 3, 7);
}

// a0 a2 b0 b2, and a1 a3 b1 b3.
inline FloatQuad Evens(FloatQuad a, FloatQuad b) {
  return __builtin_shufflevector(a, b, 0, 2, 4, 6);
}
inline FloatQuad Odds(FloatQuad a, FloatQuad b) {
  return __builtin_shufflevector(a, b, 1, 3, 5, 7);
}

}  // namespace hedgerow::cpu
