#pragma once

#include <utility>

#include "kernels/cuda/launch.h"

namespace hedgerow::gpu {
namespace detail {

template <typename Function, typename Indices>
struct Mapping;

template <typename Function, size_t... kInput>
struct Mapping<Function, std::index_sequence<kInput...>> {
  const float* inputs[sizeof...(kInput)];
  float* out;
  int64_t n;
  bool wide;
  Function function;

  HEDGEROW_DEVICE void operator()(int64_t pack) const {
    const int64_t first = pack * kWide;
    if (!wide || first + kWide > n) {
      for (int64_t i = first; i < first + kWide && i < n; ++i) {
        out[i] = function(i, inputs[kInput][i]...);
      }
      return;
    }
    const Pack<kWide> packs[] = {Load<kWide>(inputs[kInput] + first)...};
    Pack<kWide> result;
    for (int lane = 0; lane < kWide; ++lane) {
      result.lane[lane] = function(first + lane, packs[kInput].lane[lane]...);
    }
    Store(out + first, result);
  }
};

}  // namespace detail

// out[i] = function(i, inputs[i]...) for i < n, a pack to a thread. `out` may be an input.
template <typename Function, typename... Floats>
void Map(int64_t n, float* out, const Function& function, const Floats*... inputs) {
  Launch({(n + kWide - 1) / kWide},
         detail::Mapping<Function, std::index_sequence_for<Floats...>>{
             {inputs...}, out, n, IsAlignedForWidePacks({out, inputs...}, {}), function});
}

}  // namespace hedgerow::gpu
