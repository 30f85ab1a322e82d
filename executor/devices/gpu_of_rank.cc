#include "executor/devices/gpu_of_rank.h"

#include <map>
#include <vector>

#include "framework/base/error.h"
#include "framework/cluster/launch.h"

namespace hedgerow {

int GpuOfRank(Cluster& cluster, int first, std::span<const std::string> visible) {
  const int place = FindNeighbours(cluster).place;
  const int index = visible.size() == 1 ? first : first + place;
  const std::vector<std::string> taken =
      cluster.AllGather(index < std::ssize(visible) ? visible[static_cast<size_t>(index)] : "");
  std::map<std::string, size_t> takers;
  for (size_t rank = 0; rank < taken.size(); ++rank) {
    const auto [taker, is_first] = takers.emplace(taken[rank], rank);
    Require(is_first && !taken[rank].empty(), "too few GPUs: rank ", rank,
            is_first ? " finds none left on its machine"
                     : StrCat(" would share that of rank ", taker->second),
            "; launch at most one rank for each GPU from that of --place on");
  }
  return index;
}

}  // namespace hedgerow
