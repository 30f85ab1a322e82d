#include "kernels/cpu/transpose.h"

#include "kernels/cpu/processor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/transpose.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Shuffles keep to a quad, so a vector is made of quads from every fourth row.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadQuads(Tag tag, const float* from, int64_t stride) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, LoadQuads(half, from + hn::MaxLanes(half) * stride, stride),
                       LoadQuads(half, from, stride));
  }
}

constexpr int64_t kStripRows = hn::MaxLanes(hn::ScalableTag<float>());

// Of [kStripRows, 4].
HWY_INLINE void TransposeStrip(const float* from, int64_t from_stride, float* to,
                               int64_t to_stride) {
  const hn::ScalableTag<float> tag;
  const auto row = [&](int64_t i)
                       HWY_ATTR { return LoadQuads(tag, from + i * from_stride, from_stride); };
  const auto even_low = hn::InterleaveLower(tag, row(0), row(2));
  const auto even_high = hn::InterleaveUpper(tag, row(0), row(2));
  const auto odd_low = hn::InterleaveLower(tag, row(1), row(3));
  const auto odd_high = hn::InterleaveUpper(tag, row(1), row(3));
  hn::StoreU(hn::InterleaveLower(tag, even_low, odd_low), tag, to);
  hn::StoreU(hn::InterleaveUpper(tag, even_low, odd_low), tag, to + to_stride);
  hn::StoreU(hn::InterleaveLower(tag, even_high, odd_high), tag, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(tag, even_high, odd_high), tag, to + 3 * to_stride);
}
#endif

HWY_INLINE void TransposeQuads(const float* from, int64_t from_stride, float* to,
                               int64_t to_stride) {
  const FloatQuad a = LoadQuad(from);
  const FloatQuad b = LoadQuad(from + from_stride);
  const FloatQuad c = LoadQuad(from + 2 * from_stride);
  const FloatQuad d = LoadQuad(from + 3 * from_stride);
  StoreQuad(ZipLow(ZipLow(a, c), ZipLow(b, d)), to);
  StoreQuad(ZipHigh(ZipLow(a, c), ZipLow(b, d)), to + to_stride);
  StoreQuad(ZipLow(ZipHigh(a, c), ZipHigh(b, d)), to + 2 * to_stride);
  StoreQuad(ZipHigh(ZipHigh(a, c), ZipHigh(b, d)), to + 3 * to_stride);
}

// Calls strip(i, j) with the corner of each [height, 4]. The last strips overlap those before.
template <typename Strip>
HWY_INLINE void ForEachPlace(int64_t height, int64_t rows, int64_t columns, const Strip& strip) {
  for (int64_t row = 0; row < rows; row += height) {
    for (int64_t column = 0; column < columns; column += 4) {
      strip(HWY_MIN(row, rows - height), HWY_MIN(column, columns - 4));
    }
  }
}

}  // namespace

void TransposeRun(const float* from, int64_t from_stride, int64_t rows, int64_t columns, float* to,
                  int64_t to_stride) {
  if (rows < 4 || columns < 4) {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) to[j * to_stride + i] = from[i * from_stride + j];
    }
    return;
  }
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  if (rows >= kStripRows) {
    return ForEachPlace(kStripRows, rows, columns, [=](int64_t i, int64_t j) HWY_ATTR {
      TransposeStrip(from + i * from_stride + j, from_stride, to + j * to_stride + i, to_stride);
    });
  }
#endif
  ForEachPlace(4, rows, columns, [=](int64_t i, int64_t j) HWY_ATTR {
    TransposeQuads(from + i * from_stride + j, from_stride, to + j * to_stride + i, to_stride);
  });
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(TransposeRun);

void Transpose(const float* from, int64_t from_stride, int64_t rows, int64_t columns, float* to,
               int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(TransposeRun)(from, from_stride, rows, columns, to, to_stride);
}

}  // namespace hedgerow::cpu
#endif
