#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/passes/passes.h"
#include "framework/place.h"

namespace hedgerow {

struct CompileOptions {
  // Runs only what the fetches need, and leaves every table and parameter as it is.
  bool scoring = false;
  // The variables that can be read after a step.
  std::vector<std::string> fetches = {};
  // What a reader gives for the program's `data` block, if batches come from one.
  std::optional<BatchMeta> data = std::nullopt;
  // Any of OptionalPasses(). No result depends on them.
  std::vector<std::string> disabled_passes = {};
  Place place = {};
  // Parameters that will be loaded with a pruning mask, which holds even if they have no hook.
  std::vector<std::string> masked = {};
};

const std::vector<std::string>& OptionalPasses();

// A program that is ready to run.
struct Plan {
  Graph graph;
  bool scoring = false;
  Place place;
  // The feeds that a step needs.
  std::set<std::string> feeds;
  // The first operators depend on the feeds alone, and may run while their batch is being read.
  size_t read_ahead_ops = 0;
  // The other operators.
  Waves waves;
  MemoryPlan memory;
};

// Checks the whole program, whichever parts the plan needs.
Plan Compile(const Program& program, const CompileOptions& options);

// The checked graph of a program, with its layers expanded and with its gradient, hook and
// optimizer operators, before any optional pass.
Graph BuildGraph(Program program, const CompileOptions& options);

// The same program in plain operators, with no layers, no hooks and no `train`.
Program ExpandProgram(const Program& program);

}  // namespace hedgerow
