#include "framework/cluster/launch.h"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "framework/registry/registry.h"

namespace hedgerow {
namespace {

NetworkOpener installed_opener = nullptr;

std::string_view EnvironmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

void InstallNetwork(NetworkOpener open) { installed_opener = open; }

void LoadMpiModule() {
  LoadModule({"MPI", "libhedgerow_mpi.so", "Open MPI is"},
             [] { return installed_opener != nullptr; });
}

std::optional<Launch> DetectLaunch() {
  if (EnvironmentValue("HEDGEROW_MPI") == "0") return std::nullopt;
  // Slurm's comes last, as mpirun may start its own daemons with srun. SLURM_NTASKS would not do:
  // a batch script has that too.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string_view value = EnvironmentValue(name);
    if (value.empty()) continue;
    int ranks = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), ranks);
    Require(error == std::errc() && end == value.data() + value.size() && ranks >= 1 &&
                ranks <= limits::kRanks,
            "the launcher's ", name, " is ", Quoted{value}, ", but a job may have from 1 to ",
            limits::kRanks, " ranks");
    return Launch{ranks, StrCat(name, "=", value)};
  }
  return std::nullopt;
}

std::unique_ptr<Cluster> JoinCluster(const Launch& launch, const NetworkOptions& options) {
  const std::string context =
      StrCat("this process is one of ", launch.ranks, " ranks (", launch.evidence, "), but");
  std::unique_ptr<Network> network;
  try {
    LoadMpiModule();
    network = installed_opener(options);
  } catch (const InputError& error) {
    Refuse(context, " ", error.what());
  }
  Require(network->ranks() == launch.ranks, context, " Open MPI finds ", network->ranks(),
          "; launch with its own mpirun, or with `srun --mpi=pmix`");
  return std::make_unique<Cluster>(std::move(network));
}

Neighbours FindNeighbours(Cluster& cluster) {
  utsname system{};
  uname(&system);
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  const std::string machine = StrCat(static_cast<const char*>(system.nodename), "\n");
  const std::string own = machine + std::string(reinterpret_cast<char*>(&cores), sizeof(cores));
  const std::vector<std::string> all = cluster.AllGather(own);
  const auto is_here = [&](const std::string& other) { return other.starts_with(machine); };
  return {static_cast<int>(std::count_if(all.begin(), all.begin() + cluster.rank(), is_here)),
          static_cast<int>(std::ranges::count(all, own))};
}

}  // namespace hedgerow
