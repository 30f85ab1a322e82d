#include "executor/passes/passes.h"

namespace hedgerow {
namespace {

// The first waves in which a variable may next be read, and next be changed.
struct Availability {
  size_t read = 0;
  size_t change = 0;
};

}  // namespace

Waves Schedule(const Graph& graph, size_t first, bool scoring, bool overlap) {
  Waves waves;
  std::map<std::string, Availability> available;
  // An operator with side effects may stop the step, so nothing after it changes state before it.
  size_t after_side_effects = 0;
  for (size_t position = first; position < graph.ops().size(); ++position) {
    const OpDesc& op = graph.ops()[position];
    const OpMaker& maker = MakerOf(op);
    const auto changes = [&](size_t i) { return !scoring && maker.input(i).changed; };
    const auto input_at = [&](size_t i) -> Availability& {
      return available[op.inputs[i].empty() ? "" : graph.Var(op.inputs[i]).Owner()];
    };
    size_t wave = overlap ? 0 : waves.size();
    if (maker.side_effects()) wave = std::max(wave, after_side_effects);
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (op.inputs[i].empty()) continue;
      const Availability& input = input_at(i);
      wave = std::max(wave, changes(i) ? std::max(input.change, after_side_effects) : input.read);
    }
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      Availability& input = input_at(i);
      input.change = std::max(input.change, wave + 1);
      if (changes(i)) input.read = wave + 1;
    }
    for (const std::string& output : op.outputs) available[output].read = wave + 1;
    if (maker.side_effects()) after_side_effects = wave + 1;
    waves.resize(std::max(waves.size(), wave + 1));
    waves[wave].push_back(position);
  }
  return waves;
}

}  // namespace hedgerow
