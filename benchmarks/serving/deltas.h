#pragma once

#include <cstdint>

#include "benchmarks/serving/workspace.h"

namespace hedgerow::benchmark {

struct DeltaOutcome {
  int64_t requests = 0;
  int64_t failed = 0;
  // Replies that are not what `predict` gives for the version that they name.
  int64_t mixed = 0;
  // Later than the first, and named by some reply.
  int64_t versions = 0;
  // The server's peak, with the first version under load and at the end.
  int64_t bytes_before = 0;
  int64_t bytes_after = 0;
};

// Trains so many deltas on the workspace's `model`, and then applies them one by one to a copy that
// is being served. Each changes the dense parameters and every row that the requests read.
DeltaOutcome ServeDeltas(const Workspace& workspace, int64_t deltas);

}  // namespace hedgerow::benchmark
