// Loops shared by the Highway kernels. Included once for each instruction set, so it has Highway's
// toggling guard in place of #pragma once.
#if defined(HEDGEROW_VECTOR_LOOPS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HEDGEROW_VECTOR_LOOPS_INL_H_
#undef HEDGEROW_VECTOR_LOOPS_INL_H_
#else
#define HEDGEROW_VECTOR_LOOPS_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// At most 16 lanes: one cache line, and a bound for buffers on the stack.
inline constexpr int64_t kMaxLanes = 16;
using Floats = hn::CappedTag<float, kMaxLanes>;
using Vector = hn::Vec<Floats>;

HWY_INLINE int64_t LaneCount() { return static_cast<int64_t>(hn::Lanes(Floats())); }

// Reads n <= LaneCount() floats and nothing past them. The other lanes hold `filler`.
HWY_INLINE Vector LoadFirst(const float* from, int64_t n, float filler) {
  float lanes[kMaxLanes];
  hn::StoreU(hn::Set(Floats(), filler), Floats(), lanes);
  std::memcpy(lanes, from, static_cast<size_t>(n) * sizeof(float));
  return hn::LoadU(Floats(), lanes);
}

HWY_INLINE void StoreFirst(Vector value, int64_t n, float* to) {
  float lanes[kMaxLanes];
  hn::StoreU(value, Floats(), lanes);
  std::memcpy(to, lanes, static_cast<size_t>(n) * sizeof(float));
}

// out[i] = f(inputs[i]...). The tail goes through `f` too, so an element's bits do not depend on
// its position. `out` may be one of the inputs.
template <typename F, typename... Input>
HWY_INLINE void Map(int64_t n, float* out, const F& f, const Input*... inputs) {
  const int64_t lanes = LaneCount();
  if (n < lanes) {
    if (n > 0) StoreFirst(f(LoadFirst(inputs, n, 1.0F)...), n, out);
    return;
  }
  // The last vector may overlap the one before, so it is read before anything is written.
  const Vector last = f(hn::LoadU(Floats(), inputs + n - lanes)...);
  for (int64_t i = 0; i + lanes < n; i += lanes) {
    hn::StoreU(f(hn::LoadU(Floats(), inputs + i)...), Floats(), out + i);
  }
  hn::StoreU(last, Floats(), out + n - lanes);
}

// Covers a row of `width` floats with few strips. strip(tag, pair, column, second) is to take a
// vector at `column` and, if `pair` is std::true_type, another `second` floats further on. In the
// last strips those two may overlap, or be the same.
template <typename Strip>
HWY_INLINE void ForEachStrip(int64_t width, const Strip& strip) {
  const int64_t lanes = LaneCount();
  int64_t column = 0;
  while (width - column > lanes) {
    const int64_t second = std::min(lanes, width - column - lanes);
    strip(Floats(), std::true_type(), column, second);
    column += lanes + second;
  }
  const int64_t rest = width - column;
  if (rest == lanes) return strip(Floats(), std::false_type(), column, int64_t{0});
  const auto finish = [&](auto tag) HWY_ATTR {
    strip(tag, std::true_type(), column, rest - static_cast<int64_t>(hn::Lanes(tag)));
  };
  if constexpr (hn::MaxLanes(Floats()) > 8) {
    if (rest >= 8) return finish(hn::CappedTag<float, 8>());
  }
  if constexpr (hn::MaxLanes(Floats()) > 4) {
    if (rest >= 4) return finish(hn::CappedTag<float, 4>());
  }
  if (rest >= 2) return finish(hn::CappedTag<float, 2>());
  if (rest == 1) strip(hn::CappedTag<float, 1>(), std::false_type(), column, int64_t{0});
}

HWY_INLINE float SumLanes(Vector value) { return hn::GetLane(hn::SumOfLanes(Floats(), value)); }

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
