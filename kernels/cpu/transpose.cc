#include "kernels/cpu/transpose.h"

#include "kernels/cpu/quad.h"

namespace hedgerow::cpu {
namespace {

void TransposeFourByFour(const float* from, int64_t from_stride, float* to, int64_t to_stride) {
  const FloatQuad a = LoadQuad(from);
  const FloatQuad b = LoadQuad(from + from_stride);
  const FloatQuad c = LoadQuad(from + 2 * from_stride);
  const FloatQuad d = LoadQuad(from + 3 * from_stride);
  StoreQuad(ZipLow(ZipLow(a, c), ZipLow(b, d)), to);
  StoreQuad(ZipHigh(ZipLow(a, c), ZipLow(b, d)), to + to_stride);
  StoreQuad(ZipLow(ZipHigh(a, c), ZipHigh(b, d)), to + 2 * to_stride);
  StoreQuad(ZipHigh(ZipHigh(a, c), ZipHigh(b, d)), to + 3 * to_stride);
}

}  // namespace

void Transpose(const float* from, int64_t from_stride, int64_t rows, int64_t columns, float* to,
               int64_t to_stride) {
  const int64_t whole_rows = rows / 4 * 4;
  const int64_t whole_columns = columns / 4 * 4;
  for (int64_t j = 0; j < whole_columns; j += 4) {
    for (int64_t i = 0; i < whole_rows; i += 4) {
      TransposeFourByFour(from + i * from_stride + j, from_stride, to + j * to_stride + i,
                          to_stride);
    }
  }
  for (int64_t j = whole_columns; j < columns; ++j) {
    for (int64_t i = 0; i < whole_rows; ++i) to[j * to_stride + i] = from[i * from_stride + j];
  }
  for (int64_t i = whole_rows; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) to[j * to_stride + i] = from[i * from_stride + j];
  }
}

}  // namespace hedgerow::cpu
