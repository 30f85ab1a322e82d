#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "executor/passes/compile.h"
#include "executor/state/model.h"
#include "framework/gpu/backend.h"

namespace hedgerow {

// One GPU's queue, and its copies of the parameters and tables that a plan puts there.
class GpuState {
 public:
  struct Mirror {
    std::string name;
    TableMirror* table;
  };

  // Copies the parameters. The tables start empty. Both arguments must outlive this object.
  GpuState(const Plan& plan, Model& model, int rank);
  GpuState(const GpuState&) = delete;
  GpuState& operator=(const GpuState&) = delete;
  ~GpuState() = default;

  gpu::Queue& queue() const { return *queue_; }
  // A child of the model's scope, in which the copies hide the originals.
  Scope& scope() { return scope_; }
  const std::vector<Mirror>& mirrors() const { return mirrors_; }
  const TableBudget& budget() const { return budget_; }

  void WriteBackParameters();

 private:
  void CopyParameter(const std::string& name, Parameter& original);

  std::unique_ptr<gpu::Queue> queue_;
  TableBudget budget_;
  Scope scope_;
  std::vector<Mirror> mirrors_;
  // Each tensor of a parameter on the host, with its copy.
  std::vector<std::pair<LoDTensor*, const LoDTensor*>> tensors_;
};

// Moves a model's state between the host and a plan's GPUs. While the tables fit their budget they
// stay there whole. Otherwise a GPU holds one working set at a time: the rows that a run of batches
// needs. Build uploads the next set while steps use the current one, and SwitchWorkingSet moves on.
class ParameterServer {
 public:
  // Both must outlive this object.
  ParameterServer(const Plan& plan, Model& model);

  GpuState& state(int rank) { return states_[static_cast<size_t>(rank)]; }

  // The tables are numbered as in GpuState::mirrors.
  size_t table_count() const { return states_.front().mirrors().size(); }
  // The feeds that a table's keys come from, once for each lookup. Refuses keys that are computed.
  const std::vector<std::string>& KeyFeeds(size_t table) const;

  // Returns whether the whole tables fit, even if every id that `ids_in` counts in their feeds is
  // a new key. The ranks of a cluster call this together. They cannot use working sets, so it
  // throws for them instead of returning false.
  bool MakeRoom(const std::function<int64_t(const std::string& feed)>& ids_in);
  // Throws unless the tables are on the GPUs, whole or as a working set.
  void RequireLoaded();

  // Whether a working set with that many keys of each table leaves room for the next one.
  bool WorkingSetFits(std::span<const int64_t> keys) const;
  // Reports that the keys of even a single batch do not fit.
  [[noreturn]] void ThrowBatchTooLarge(std::span<const int64_t> keys) const;
  // See TableMirror::Build.
  void Build(size_t table, std::span<const uint64_t> keys);
  // Writes the tables back, and switches to the set that was built, if any. The GPUs must be idle.
  void SwitchWorkingSet();

  // Brings the model up to date. The GPUs must be idle, and no Build may be running.
  void WriteBack();
  // Reports refused keys, and occupancy if the options ask. A cluster's leader reports for all.
  void Report();

 private:
  template <typename Visit>
  void ForEachMirror(const Visit& visit);
  bool LoadAll();
  // For each table, how many ids the whole batch has for it.
  std::vector<int64_t> CountIds(const std::function<int64_t(const std::string&)>& ids_in) const;
  std::vector<std::string> DescribeOccupancy();
  // The bytes that two working sets of this size take on one GPU.
  int64_t WorkingSetBytes(size_t table, int64_t keys) const;

  const Plan* plan_;
  std::deque<GpuState> states_;
  // A table whose keys are computed has no value here.
  std::vector<std::optional<std::vector<std::string>>> key_feeds_;
  bool loaded_ = false;
  int64_t switches_ = 0;
};

}  // namespace hedgerow
