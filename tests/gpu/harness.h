#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "framework/base/error.h"
#include "kernels/gpu/array.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {

// Skips where there is no GPU. Otherwise a queue of the first is current.
class GpuTest : public ::testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override { use_.reset(); }

  // Why the GPU of that index cannot be used, or "".
  static std::string ObstacleTo(int index);
  // Simulated GPUs are slow, so tests that want sizes to fill a real one ask. The variable
  // HEDGEROW_FULL_SIZES gives a simulated one those too.
  static bool IsSimulated();

 private:
  std::unique_ptr<gpu::Queue> queue_;
  std::unique_ptr<gpu::UseQueue> use_;
};

inline CompileOptions OnGpu(GpuOptions gpu = {}) {
  return {.place = Place{Device::kGpu, 0}, .gpu = std::move(gpu)};
}

template <typename T>
std::vector<T> Download(const T* on_gpu, int64_t count) {
  std::vector<T> values(count);
  gpu::CurrentQueue().Download(values.data(), on_gpu, count * int64_t{sizeof(T)});
  return values;
}

// |a - b| <= tolerance (1 + |b|), and NaN only where the other has NaN.
void ExpectClose(std::span<const float> actual, std::span<const float> expected, double tolerance);

// Runs the feeds as steps on the CPU, and twice on the GPU. Expects that nothing falls back to the
// CPU, unless the options take such notes, that the two GPU runs give the same bits, and that they
// match the CPU. Returns the types of the operators that ran on the GPU.
std::set<std::string> ExpectParity(const std::string& program,
                                   const std::vector<std::string>& fetches,
                                   const std::vector<std::string>& feeds = {"{}"},
                                   double tolerance = 1e-5, CompileOptions options = OnGpu());

// Expects the same keys, counts, days and clocks, and close weights and state. A tolerance of 0
// asks for equal values. If `actual` is a rank's, it must have just the keys that the rank owns.
void ExpectSameState(const Model& actual, const Model& expected, double tolerance);

}  // namespace hedgerow::testing
