#include "benchmarks/micro/fma_loop.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/micro/fma_loop.cc"
#include <hwy/foreach_target.h>

// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hedgerow::benchmark::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Widest = hn::ScalableTag<float>;

// Independent chains: enough to hide the latency of two units, and few enough for 16 registers.
constexpr int kChains = 12;
constexpr int64_t kChainLength = 32768;

// Vectors may have no size, so they cannot be put in an array.
template <typename... Vector>
HWY_INLINE float RunChains(float start, Vector... chains) {
  const auto factor = hn::Set(Widest(), start / 2);
  const auto term = hn::Set(Widest(), start);
  for (int64_t i = 0; i < kChainLength; ++i) ((chains = hn::MulAdd(chains, factor, term)), ...);
  return (hn::GetLane(chains) + ...);
}

template <int... kChain>
HWY_INLINE float StartChains(float start, std::integer_sequence<int, kChain...> /*chains*/) {
  return RunChains(start, hn::Iota(Widest(), start + kChain)...);
}

}  // namespace

int64_t MultiplyAndAdd() {
  // Volatile, so that the compiler can neither work the loop out nor drop it.
  volatile float value = 1;
  value = StartChains(value, std::make_integer_sequence<int, kChains>());
  return 2 * kChainLength * kChains * static_cast<int64_t>(hn::Lanes(Widest()));
}

const char* NameOfTarget() { return hwy::TargetName(HWY_TARGET); }

}  // namespace hedgerow::benchmark::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::benchmark {

HWY_EXPORT(MultiplyAndAdd);
HWY_EXPORT(NameOfTarget);

int64_t RunFmaLoop() { return HWY_DYNAMIC_DISPATCH(MultiplyAndAdd)(); }
const char* FmaLoopTarget() { return HWY_DYNAMIC_DISPATCH(NameOfTarget)(); }

}  // namespace hedgerow::benchmark
#endif
