#pragma once

#include <functional>

#include "framework/cluster/cluster.h"

namespace hedgerow::testing {

// Calls `work` for each rank of a job whose ranks are threads of this process, with `threads` each
// for parallel work. It runs inside Cluster::Together, and what that throws is thrown here.
void OnRanks(int ranks, const std::function<void(Cluster&)>& work, int threads = 1);

}  // namespace hedgerow::testing
