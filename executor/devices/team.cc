#include "executor/devices/team.h"

#include <atomic>
#include <exception>
#include <map>
#include <thread>

#include "framework/base/error.h"
#include "framework/cluster/launch.h"
#include "framework/gpu/backend.h"

namespace hedgerow {
namespace {

gpu::Gpu& OpenOrRefuse(int index) {
  try {
    return LoadGpuBackend().open(index);
  } catch (const std::runtime_error& error) {
    Refuse("cannot use the GPU ", Place{Device::kGpu, index}, ": ", error.what());
  }
}

std::vector<std::string> ListOrRefuse() {
  try {
    return LoadGpuBackend().list();
  } catch (const std::runtime_error& error) {
    Refuse("cannot use a GPU: ", error.what());
  }
}

}  // namespace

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

GpuTeam::GpuTeam(int first_index, GpuOptions options, Cluster& cluster)
    : options_(std::move(options)) {
  if (!cluster.alone()) {
    JoinOtherRanks(first_index, cluster);
    return;
  }
  for (int rank = 0; rank < ranks(); ++rank) gpus_.push_back(&OpenOrRefuse(first_index + rank));
  if (ranks() > 1 || options_.always_exchange) exchanges_ = LoadGpuBackend().connect(gpus_);
}

void GpuTeam::JoinOtherRanks(int first_index, Cluster& cluster) {
  Require(ranks() == 1, "--gpus=", ranks(), " is for a single process, but there are ",
          cluster.ranks(), " ranks; leave it out, and launch one rank for each GPU");
  gpus_.push_back(&OpenOrRefuse(GpuOfRank(cluster, first_index, ListOrRefuse())));
  std::unique_ptr<Exchange>& kept = cluster.gpu_exchange(first_index);
  if (!kept) kept = LoadGpuBackend().join(cluster, gpu(0));
  joined_ = kept.get();
}

Exchange* GpuTeam::exchange(int rank) const {
  return exchanges_.empty() ? joined_ : exchanges_[static_cast<size_t>(rank)].get();
}

void GpuTeam::Note(const std::string& line) const {
  if (options_.note) options_.note(line);
}

// These threads mostly wait for each other, so they cannot be tasks of the pool.
void GpuTeam::RunTogether(FunctionRef<void(int)> work) const {
  if (ranks() == 1) return work(0);
  std::atomic<bool> failed = false;
  std::exception_ptr first_error;
  const auto run = [&](int rank) {
    try {
      work(rank);
    } catch (...) {
      if (!failed.exchange(true)) first_error = std::current_exception();
      exchange(rank)->Abort();
    }
  };
  {
    std::vector<std::jthread> others;
    for (int rank = 1; rank < ranks(); ++rank) others.emplace_back(run, rank);
    run(0);
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace hedgerow
