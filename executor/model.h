#pragma once

#include <cstdint>
#include <functional>

#include "executor/passes/graph.h"
#include "framework/run_state.h"
#include "framework/scope.h"

namespace hedgerow {

// All that lasts from step to step: the parameters, the tables and the counters.
class Model {
 public:
  // Creates the state of a graph, with what its operators keep beside each variable. Parameters
  // get their initial values, and tables start empty.
  Model(const Graph& graph, uint64_t seed);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model() = default;

  Scope& scope() { return scope_; }
  const Scope& scope() const { return scope_; }
  RunState& run() { return run_; }
  const RunState& run() const { return run_; }

  // In order of name, without those that are parts of others.
  std::vector<Table*> tables();
  // Their admitted rows.
  int64_t keys() const;
  // What the tables' budgets have evicted since this object was made.
  Removal& evicted() { return evicted_; }

  // While a GPU trains the model, its newest state is there. Call this before reading or saving the
  // model between two steps.
  void Settle() const {
    if (settle_) settle_();
  }
  // For whatever runs the steps. Null takes it back.
  void OnSettle(std::function<void()> settle) { settle_ = std::move(settle); }

 private:
  Scope scope_;
  RunState run_;
  Removal evicted_;
  std::function<void()> settle_;
};

}  // namespace hedgerow
