#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "data/batch.h"
#include "executor/passes/graph.h"

// The passes, in the order in which Compile runs them. docs/design.md describes each.
namespace hedgerow {

// ctr_tables.cc: gives each table with `ctr` its defaults and a table for each width of vector, and
// tells its operators those widths.
void DeclareCtrParts(Program& program);
// The options of a table with `ctr`, or null for any other variable.
const CtrOptions* CtrOf(const VarDesc& var);
// Turns the sum of the gradients of the table's lookups into the gradients of it and of its parts.
void AddCtrPush(const VarDesc& head, const std::string& pushed, Graph& graph);
// Once the gradients have their labels, takes them from the lookups, so that scoring needs none.
void DropCtrLabels(Graph& graph);

// check_names.cc: refuses unknown operators, undefined inputs and cycles, and renames all but the
// last value of a temporary that is written more than once.
void CheckNames(Program& program);

// declare_variables.cc: starts a graph with the program's feeds, parameters and tables. Without
// `data`, the variables of the `data` block are as declared, or else as for a Criteo log.
Graph DeclareVariables(const Program& program, const std::optional<BatchMeta>& data);
// Refuses wrong initializers, optimizers and hooks, once layers have given parameters their shapes.
void CheckComponents(const Program& program, const Graph& graph);
// A table of the shape [-1, -1, SIZE] has a vector for each field of its ids.
bool HasVectorForEachField(const VarMeta& meta);
// Gives each such table its width, once the feeds are declared.
void SizeTablesByFields(const Program& program, Graph& graph);

// add_operators.cc: adds operators that the user wrote, expanding layers and inferring shapes.
void AddOperators(const Program& program, std::span<const OpDesc> ops, Graph& graph);
// Refuses a parameter that is named after a layer, and that the layer does not have.
void CheckLayerParameters(const Program& program, const Graph& graph);
// Refuses a declaration that does not fit the gradient that `train` computes.
void CheckDeclaredGradients(const Program& program, const Graph& graph);

// gradients.cc: adds the operators that give NAME@GRAD for each of `wanted` that the loss uses.
void AddGradients(const TrainDesc& train, const std::set<std::string>& wanted, Graph& graph);

// pruning.cc, before AddHooks: keeps the pruned weights of each parameter in `masked` at zero, by
// giving it a pruning hook of ratio 0 unless something masks it already. Other names are ignored.
void HoldMasks(const std::vector<std::string>& masked, Graph& graph);

// After AddHooks: makes one `prune` operator of those of each group, where the last of them stood.
// Refuses two timed schedules for one parameter.
void JoinPruningGroups(Graph& graph);

// updates.cc: adds the hooks' operators at the start of the step and around each optimizer
// operator.
void AddHooks(Graph& graph);
// Adds an optimizer, with its hooks and any clipping or average, for each parameter that has a
// gradient and no optimizer operator.
void AddOptimizers(const TrainDesc& train, Graph& graph);

// parameter_settings.cc: gives an optimizer operator its variable's own settings, and a
// dense gradient if it must step every row.
void AdaptUpdate(OpDesc& update, Graph& graph);
void MultiplyRates(double factor, OpDesc& update);
// Marks the dense parameters that decay with a sparse gradient, and that nothing reads whole.
void ChooseLazyDecay(Graph& graph);

// dead_code.cc: keeps what `fetches` need and, unless `scoring`, whatever has an effect.
void RemoveDeadCode(const std::vector<std::string>& fetches, bool scoring, Graph& graph);

// dedup_keys.cc: makes all lookups of one variable of ids, and their gradients, share one
// deduplication, and hands the rows' addresses from each lookup to its update.
void DeduplicateKeys(Graph& graph);

// split_early.cc: where looked-up rows are split into columns, splits the distinct keys' rows
// instead, so that each part can be fused as if it had a table of its own.
void SplitRowsEarly(Graph& graph);

struct FusionOptions {
  bool scoring = false;
  bool on_cpu = false;
  // The feed of values that has the rows and the LoD of each feed of ids, for the CPU's kernels.
  std::map<std::string, std::string> values_of_ids = {};
};

// fusion.cc: replaces chains of operators with single ones. The parts stay, for RemoveDeadCode.
void Fuse(const std::vector<std::string>& fetches, const FusionOptions& options, Graph& graph);

// row_streaming.cc: for the CPU, lets pools read rows where their table holds them, and lets a
// table's optimizer compute its gradient as it goes. Returns the variables that it will read then.
std::vector<std::string> StreamRows(const std::vector<std::string>& fetches, Graph& graph);

// schedule.cc: moves to the front the operators that may run while their batch is being read,
// and returns their number.
size_t HoistReadAhead(Graph& graph);

// Positions of operators. Those of one wave may run together, once the wave before is done.
using Waves = std::vector<std::vector<size_t>>;

// Orders the operators from `first` on. Without `overlap`, each has its own wave.
Waves Schedule(const Graph& graph, size_t first, bool scoring, bool overlap);

// For the dense temporaries of the waves. One that is in neither has memory of its own.
struct MemoryPlan {
  // Variables with the same number take turns with one buffer.
  std::map<std::string, size_t> buffer_of;
  // These use the memory of their operator's first input.
  std::set<std::string> views;
};

// memory_plan.cc
MemoryPlan PlanMemory(const Graph& graph, const Waves& waves,
                      const std::vector<std::string>& fetches);

// "x" for "x@GRAD", and nothing for other names.
std::optional<std::string> GradientBase(const std::string& name);

}  // namespace hedgerow
