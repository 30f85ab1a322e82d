#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "executor/gpu/gpu_state.h"

namespace hedgerow {

// Moves a model's state between the host and a plan's GPUs. While the tables fit their budget they
// stay there whole. Otherwise they train in passes: Build, while the pass before trains, and then
// EndPass. Lookups and optimizers are the pulls and pushes in between.
class ParameterServer {
 public:
  // Both must outlive this object.
  ParameterServer(const Plan& plan, Model& model);

  GpuState& state(int rank) { return states_[static_cast<size_t>(rank)]; }

  // The tables are numbered as in GpuState::mirrors.
  size_t table_count() const { return states_.front().mirrors().size(); }
  // The feeds that a table's keys come from, once for each lookup. Refuses keys that are computed.
  const std::vector<std::string>& KeyFeeds(size_t table) const;

  // Whether the whole tables fit, with a key more for each id that `ids_in` counts in their feeds.
  // The ranks of a cluster call this together. They have no passes, so all are refused instead.
  bool MakeRoom(const std::function<int64_t(const std::string& feed)>& ids_in);
  // Throws unless the tables are there, whole or for a pass.
  void RequireLoaded();

  // Whether a pass with that many keys of each table leaves room for the next one.
  bool PassFits(std::span<const int64_t> keys) const;
  // For the keys of a single batch that do not.
  [[noreturn]] void ThrowPassTooLarge(std::span<const int64_t> keys) const;
  // See TableMirror::Build.
  void Build(size_t table, std::span<const uint64_t> keys);
  // Writes the tables back, and begins the pass that was built, if any. No work may be left.
  void EndPass();

  // Brings the model up to date. No work may be left, and no Build may be running.
  void WriteBack();
  // Tells the user of refused keys and, if asked to, of occupancy. A cluster's leader speaks for
  // all.
  void Report();

 private:
  template <typename Visit>
  void ForEachMirror(const Visit& visit);
  bool LoadAll();
  // For each table, how many ids the whole batch has for it.
  std::vector<int64_t> CountIds(const std::function<int64_t(const std::string&)>& ids_in) const;
  std::vector<std::string> DescribeOccupancy();
  // What a pass and the next take on one GPU.
  int64_t PassBytes(size_t table, int64_t keys) const;

  const Plan* plan_;
  std::deque<GpuState> states_;
  // Nothing for a table with computed keys.
  std::vector<std::optional<std::vector<std::string>>> key_feeds_;
  bool loaded_ = false;
  int64_t passes_ = 0;
};

}  // namespace hedgerow
