#pragma once

#include <span>
#include <string>

#include "framework/cluster/cluster.h"

namespace hedgerow {

// The index of this rank's GPU among those that it sees, as GpuBackend::list gives them. A
// machine's ranks take one each, from `first` on, unless each sees just one. All ranks call this,
// and all are refused unless each has a GPU to itself.
int GpuOfRank(Cluster& cluster, int first, std::span<const std::string> visible);

}  // namespace hedgerow
