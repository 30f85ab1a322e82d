#include "executor/passes/passes.h"

namespace hedgerow {
namespace {

// The first waves in which a variable may next be read, and next be changed.
struct Availability {
  size_t read = 0;
  size_t change = 0;
};

class Scheduler {
 public:
  Scheduler(const Graph& graph, bool scoring) : graph_(&graph), scoring_(scoring) {}

  // The first wave, from `wave` on, in which the operator may run after all those placed so far.
  size_t Place(const OpDesc& op, size_t wave) {
    const bool side_effects = MakerOf(op).side_effects();
    if (side_effects) wave = std::max(wave, after_side_effects_);
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (op.inputs[i].empty()) continue;
      const Availability& input = InputAt(op, i);
      wave =
          std::max(wave, Changes(op, i) ? std::max(input.change, after_side_effects_) : input.read);
    }
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (op.inputs[i].empty()) continue;
      Availability& input = InputAt(op, i);
      input.change = std::max(input.change, wave + 1);
      if (Changes(op, i)) input.read = wave + 1;
    }
    for (const std::string& output : op.outputs) available_[output].read = wave + 1;
    if (side_effects) after_side_effects_ = wave + 1;
    return wave;
  }

 private:
  bool Changes(const OpDesc& op, size_t i) const {
    return !scoring_ && MakerOf(op).input(i).changed;
  }
  Availability& InputAt(const OpDesc& op, size_t i) {
    return available_[graph_->Var(op.inputs[i]).Owner()];
  }

  const Graph* graph_;
  bool scoring_;
  std::map<std::string, Availability> available_;
  // An operator with side effects may stop the step, so nothing after it changes state before it.
  size_t after_side_effects_ = 0;
};

}  // namespace

size_t HoistReadAhead(Graph& graph) {
  std::vector<OpDesc> later;
  for (OpDesc& op : graph.TakeOps()) {
    // The graph holds only feeds, state and the outputs of what has been hoisted.
    const auto is_early = [&](const std::string& name) {
      if (name.empty()) return true;
      return graph.Has(name) && graph.Var(name).role != Role::kState &&
             graph.Var(name).meta.kind == VarKind::kTensor;
    };
    if (MakerOf(op).run_ahead() && std::ranges::all_of(op.inputs, is_early)) {
      graph.Add(std::move(op));
    } else {
      later.push_back(std::move(op));
    }
  }
  const size_t hoisted = graph.ops().size();
  for (OpDesc& op : later) graph.Add(std::move(op));
  return hoisted;
}

Waves Schedule(const Graph& graph, size_t first, bool scoring, bool overlap) {
  Waves waves;
  Scheduler scheduler(graph, scoring);
  for (size_t position = first; position < graph.ops().size(); ++position) {
    const size_t wave = scheduler.Place(graph.ops()[position], overlap ? 0 : waves.size());
    waves.resize(std::max(waves.size(), wave + 1));
    waves[wave].push_back(position);
  }
  return waves;
}

}  // namespace hedgerow
