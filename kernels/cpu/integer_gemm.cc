#include "kernels/cpu/integer_gemm.h"

#include <bit>

#include "kernels/cpu/int8_matrix.h"
#include "kernels/cpu/product.h"

namespace hedgerow::cpu {

IntegerMatrix::IntegerMatrix(const float* b, int64_t k, int64_t n, KeyedColumns keyed)
    : depth(k),
      columns(n),
      width(BlockCount(n, 2)),
      fields{keyed.first, keyed.fields, keyed.width},
      words(k * width) {
  Int8Matrix rounded = RoundToInt8(b, k, n);
  scales = std::move(rounded.scales);
  // A weight is the upper byte of its integer.
  const auto half_word = [&](int64_t p, int64_t j) -> uint32_t {
    return j < n ? uint32_t{static_cast<uint8_t>(rounded.values[p * n + j])} << 8 : 0;
  };
  for (int64_t p = 0; p < k; ++p) {
    for (int64_t j = 0; j < width; ++j) {
      words[p * width + j] = std::bit_cast<float>(half_word(p, j) | half_word(p, j + width) << 16);
    }
  }
  if (fields.fields > 0 || k == 0 || !PackedGemmIsTuned()) return;
  blocks = PackForSkipping(words.data(), k, width, block_storage);
  words = std::vector<float>();
}

void IntegerGemm(const float* a, int64_t m, const IntegerMatrix& b, const int32_t* groups, float* c,
                 Epilogue epilogue) {
  if (m == 0) return;
  if (b.blocks != nullptr) return SkippingIntegerGemm(a, m, b, c, epilogue);
  KeyedIntegerGemm(a, m, b, groups, c, epilogue);
}

}  // namespace hedgerow::cpu
