#pragma once

#include <vector>

#include "tests/gpu/training.h"

namespace hedgerow::testing {

// For programs that several GPUs train together.
class GpuRanksTest : public GpuTrainingTest {
 protected:
  // 1, and those of 2, 3 and 4 that there are GPUs for.
  static std::vector<int> RankCountsAtHand() {
    std::vector<int> counts = {1};
    while (counts.back() < 4 && ObstacleTo(counts.back()).empty()) {
      counts.push_back(counts.back() + 1);
    }
    return counts;
  }

  // Even a single rank then runs the plan that several would, through its exchange.
  static CompileOptions OnRanks(int ranks, GpuOptions options = {}) {
    options.count = ranks;
    options.always_exchange = true;
    return OnGpu(std::move(options));
  }
};

}  // namespace hedgerow::testing
