#pragma once

#include <benchmark/benchmark.h>

#include <cstdint>
#include <vector>

#include "kernels/cpu/function_ref.h"
#include "kernels/cpu/random_fill.h"

// What the micro-benchmarks share. Their batches have the shape of a Criteo log's.
namespace hedgerow::benchmark {

using ::benchmark::State;

inline constexpr int64_t kExamples = 1024;
inline constexpr int64_t kFields = 26;
inline constexpr int64_t kBatchIds = kExamples * kFields;

// Times `work`, which handles that many items.
inline void Repeat(State& state, int64_t items, FunctionRef<void()> work) {
  while (state.KeepRunning()) work();
  state.SetItemsProcessed(state.iterations() * items);
}

inline std::vector<float> RandomFloats(int64_t count, uint64_t seed) {
  std::vector<float> values(count);
  cpu::FillUniform(math::RandomStream(seed), -1, 1, count, values.data());
  return values;
}

// A batch of ids drawn uniformly from [0, range).
inline std::vector<uint64_t> RandomIds(int64_t range, uint64_t seed) {
  const math::RandomStream random(seed);
  std::vector<uint64_t> ids(kBatchIds);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = math::ScaleToRange(random.Bits(i), range);
  return ids;
}

}  // namespace hedgerow::benchmark

// Work spreads over threads, so it is timed by the clock on the wall.
#define HEDGEROW_BENCHMARK(...) \
  BENCHMARK(__VA_ARGS__)->UseRealTime()->Unit(::benchmark::kMicrosecond)
