#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/cpu/binary.h"

namespace hedgerow::cpu {

// The output's axes from the innermost outwards, with neighbours merged wherever both inputs walk
// them as one. A stride of 0 broadcasts.
struct BroadcastPlan {
  struct Axis {
    int64_t extent = 1;
    int64_t x_stride = 1;
    int64_t y_stride = 1;
  };
  std::array<Axis, kMaxRank> axes;
  size_t rank = 0;
  int64_t elements = 1;
};

// For two inputs that broadcast to `out_dims`.
BroadcastPlan PlanBroadcast(Dims x_dims, Dims y_dims, Dims out_dims);

}  // namespace hedgerow::cpu
