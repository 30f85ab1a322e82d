#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/devices/team.h"
#include "executor/passes/passes.h"
#include "executor/passes/sparse_parameters.h"
#include "framework/cluster/cluster.h"
#include "framework/registry/op_desc.h"

namespace hedgerow {

struct CompileOptions {
  // Runs only what the fetches need, and leaves every table and parameter as it is.
  bool scoring = false;
  // The variables that can be read after a step.
  std::vector<std::string> fetches = {};
  // What a reader gives for the program's `data` block, if batches come from one.
  std::optional<BatchMeta> data = std::nullopt;
  // Any of OptionalPasses(). Only "tiling", "keyed_products" and "sparse_kernels" can change a
  // result's bits.
  std::vector<std::string> disabled_passes = {};
  // With the CPU, everything runs there. With a GPU, only what asks for the CPU stays on it. If
  // unset, the program chooses.
  std::optional<Place> place = Place();
  GpuOptions gpu = {};
  // A scalar for Executor::Watch. Unlike a fetch, it makes no step wait for a GPU.
  std::string watched = {};
  // Parameters that will be loaded with a pruning mask, which holds even if they have no hook.
  std::vector<std::string> masked = {};
  // The densities of the model that will be loaded, which choose its sparse kernels.
  Densities densities = {};
  // Its matrices that are rounded to INT8. In scoring, the CPU multiplies by them in integers.
  std::set<std::string> int8_parameters = {};
  // Multiplies by values and weights even where they are all 1, so that the graph suits any data.
  bool keeps_ones = false;
  // Each rank is fed consecutive examples of a batch, in order of rank, and perhaps none. A fetch
  // with rows for the examples holds the rank's own, and any other is that of the whole batch.
  Cluster* cluster = &Cluster::Alone();
};

const std::vector<std::string>& OptionalPasses();

// A program that is ready to run.
struct Plan {
  Graph graph;
  bool scoring = false;
  // Null if everything runs on the CPU.
  std::shared_ptr<const GpuTeam> gpus;
  // Where the host finds each fetch that an operator computes, if not under its own name.
  std::map<std::string, std::string> fetched_as;
  std::string watched;
  // The feeds that a step needs.
  std::set<std::string> feeds;
  // The first operators depend on the feeds alone, and may run while their batch is being read.
  size_t read_ahead_ops = 0;
  // The other operators.
  Waves waves;
  MemoryPlan memory;
  // The processes that run the plan together.
  Cluster* cluster = &Cluster::Alone();

  // The number of ranks within this process.
  int ranks() const { return gpus ? gpus->ranks() : 1; }
};

// Checks the whole program, whichever parts the plan needs.
Plan Compile(const Program& program, const CompileOptions& options);

// The checked graph of a program, with its layers expanded and with its gradient, hook and
// optimizer operators, before any optional pass.
Graph BuildGraph(Program program, const CompileOptions& options);

// The same program in plain operators, with no layers, no hooks and no `train`.
Program ExpandProgram(const Program& program);

}  // namespace hedgerow
