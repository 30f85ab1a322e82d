#include "tests/kernels/cpu/harness.h"

#include <hwy/targets.h>
#include <sanitizer/asan_interface.h>

#include <cmath>

#include "kernels/math/hash.h"
#include "tests/support/bits.h"

// These are null unless the program is linked with AddressSanitizer.
#pragma weak __asan_poison_memory_region
#pragma weak __asan_unpoison_memory_region

namespace hedgerow::testing {
namespace {

uint64_t Draw(uint64_t seed, int64_t i) {
  return math::Mix(math::Mix(seed) + static_cast<uint64_t>(i + 1) * math::kGoldenStride);
}

}  // namespace

void ForEachInstructionSet(FunctionRef<void()> body) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

void ExpectSameBitsOnAnyThreads(FunctionRef<std::vector<float>()> compute) {
  const auto bits_on = [&](int threads) {
    std::vector<uint32_t> bits;
    cpu::RunWithThreads(threads, [&] { bits = Bits(compute()); });
    return bits;
  };
  ForEachInstructionSet([&] {
    const std::vector<uint32_t> alone = bits_on(1);
    EXPECT_FALSE(alone.empty());
    for (const int threads : {2, 7}) EXPECT_EQ(bits_on(threads), alone) << threads << " threads";
  });
}

std::vector<float> RandomFloats(int64_t n, uint64_t seed, float low, float high) {
  std::vector<float> values(n);
  for (int64_t i = 0; i < n; ++i) {
    values[i] = low + (high - low) * static_cast<float>(Draw(seed, i) >> 40) * 0x1p-24F;
  }
  return values;
}

std::vector<int32_t> RandomIndices(int64_t n, uint64_t seed, int32_t low, int32_t high) {
  std::vector<int32_t> values(n);
  for (int64_t i = 0; i < n; ++i) {
    values[i] = low + static_cast<int32_t>(Draw(seed, i) % (high - low));
  }
  return values;
}

::testing::AssertionResult Close(std::span<const float> actual, std::span<const double> expected,
                                 double tolerance, double floor) {
  if (actual.size() != expected.size()) {
    return ::testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  for (size_t i = 0; i < actual.size(); ++i) {
    const float got = actual[i];
    const auto wanted = static_cast<float>(expected[i]);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    const double allowed = tolerance * std::max(floor, std::abs(expected[i]));
    if (std::isfinite(wanted) && std::abs(got - expected[i]) <= allowed) continue;
    return ::testing::AssertionFailure()
           << "value " << i << " of " << actual.size() << " is " << got << ", not " << wanted;
  }
  return ::testing::AssertionSuccess();
}

void SetPoisoned(const void* begin, size_t bytes, bool poisoned) {
  const auto set = poisoned ? &__asan_poison_memory_region : &__asan_unpoison_memory_region;
  if (set != nullptr) set(begin, bytes);
}

std::vector<float> Output(int64_t size, FunctionRef<void(float*)> kernel) {
  Guarded<float> out(size);
  kernel(out.data());
  return out.Values();
}

}  // namespace hedgerow::testing
