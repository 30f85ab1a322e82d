#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "framework/cluster/cluster.h"
#include "framework/registry/op_desc.h"
#include "kernels/cpu/function_ref.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow {

struct GpuOptions {
  // How many GPUs share each batch of training. The place names the first.
  int count = 1;
  // What the tables may take on each GPU. 0 is three quarters of the memory that is free.
  int64_t table_bytes = 0;
  // A cap on each table's keys on each GPU, past which new keys are refused. 0 is none.
  int64_t max_keys = 0;
  gpu::QueueOptions queue = {};
  // Whether `note` also gets each table's occupancy, at the end of each working set.
  bool occupancy = false;
  // Takes lines for the user.
  std::function<void(const std::string&)> note = nullptr;
  // For tests on a single GPU: even a team of one runs the plan of several, with an exchange.
  bool always_exchange = false;
};

// The index of this rank's GPU among those that it sees, as GpuBackend::list gives them. A
// machine's ranks take one each, from `first` on, unless each sees just one. All ranks call this,
// and all are refused unless each has a GPU to itself.
int GpuOfRank(Cluster& cluster, int first, std::span<const std::string> visible);

// The GPUs that a plan runs on in this process. Each is a rank.
class GpuTeam {
 public:
  // Refuses a GPU that cannot be used, with its name and the cause. Each rank of a cluster makes a
  // team of one, at the same time.
  GpuTeam(int first_index, GpuOptions options, Cluster& cluster = Cluster::Alone());

  const GpuOptions& options() const { return options_; }
  int ranks() const { return options_.count; }
  gpu::Gpu& gpu(int rank) const { return *gpus_[static_cast<size_t>(rank)]; }
  // Null for a team of one, unless the options ask or it is one of several in a cluster.
  Exchange* exchange(int rank) const;
  void Note(const std::string& line) const;

  // Calls `work` for all ranks at once, as they may wait for each other. The first error ends all
  // exchanges for good, and is rethrown.
  void RunTogether(FunctionRef<void(int rank)> work) const;

 private:
  void JoinOtherRanks(int first_index, Cluster& cluster);

  GpuOptions options_;
  std::vector<gpu::Gpu*> gpus_;
  std::vector<std::unique_ptr<Exchange>> exchanges_;
  // Owned by the cluster.
  Exchange* joined_ = nullptr;
};

}  // namespace hedgerow
