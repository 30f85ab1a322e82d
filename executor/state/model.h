#pragma once

#include <cstdint>
#include <functional>

#include "executor/passes/graph.h"
#include "framework/cluster/cluster.h"
#include "framework/variable/variable.h"

namespace hedgerow {

// The state that lasts from step to step: the parameters, the tables and the counters.
class Model {
 public:
  // Creates the state of a graph, with what its operators keep beside each variable. Parameters
  // get their initial values, and tables start empty. Each rank of `cluster`, which must outlive
  // this, has all of the parameters and its share of each table's keys.
  Model(const Graph& graph, uint64_t seed, Cluster& cluster = Cluster::Alone());
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  Scope& scope() { return scope_; }
  const Scope& scope() const { return scope_; }
  RunState& run() { return run_; }
  const RunState& run() const { return run_; }
  Cluster& cluster() const { return *cluster_; }

  // The tables in order of name, without those that are parts of others.
  std::vector<Table*> tables();
  // Counts the tables' admitted rows on all ranks, which must call this together.
  int64_t keys() const;
  // What the tables' budgets have evicted on all ranks since this object was made.
  Removal& evicted() { return evicted_; }

  // While a GPU trains the model, its newest state is there. Call this before reading or saving the
  // model between two steps.
  void Settle() const {
    if (settle_) settle_();
  }
  // Whatever runs the steps sets here how to settle, and sets null when it is done.
  void OnSettle(std::function<void()> settle) { settle_ = std::move(settle); }

 private:
  Cluster* cluster_;
  Scope scope_;
  RunState run_;
  Removal evicted_;
  std::function<void()> settle_;
};

}  // namespace hedgerow
