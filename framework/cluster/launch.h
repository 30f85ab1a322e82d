#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "framework/cluster/cluster.h"

namespace hedgerow {

struct NetworkOptions {
  // The silence after which a rank counts as lost.
  int64_t timeout_seconds = 60;
  // Longer buffers are split, as MPI counts in 32 bits.
  int64_t message_bytes = int64_t{1} << 30;
};

using NetworkOpener = std::unique_ptr<Network> (*)(const NetworkOptions& options);

// The MPI module calls this as it loads.
void InstallNetwork(NetworkOpener open);

// Loads the module without starting MPI, or refuses with the cause.
void LoadMpiModule();

// What a launcher such as mpirun or srun has told this process.
struct Launch {
  int ranks;
  // "NAME=VALUE", of the environment variable that says so.
  std::string evidence;
};

// Reads the launcher's environment. The result is empty without a launcher, or with HEDGEROW_MPI=0.
std::optional<Launch> DetectLaunch();

// Joins the other ranks, which a process can do only once. Refuses to go on without the MPI module,
// or if MPI does not find the launch's ranks.
std::unique_ptr<Cluster> JoinCluster(const Launch& launch, const NetworkOptions& options);

// This rank among those of its machine.
struct Neighbours {
  // This rank's index on the machine, from 0.
  int place = 0;
  // How many ranks, this one included, may run on the same set of cores.
  int sharing_cores = 1;
};
Neighbours FindNeighbours(Cluster& cluster);

}  // namespace hedgerow
