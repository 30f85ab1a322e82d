#include "executor/passes/compile.h"

#include "executor/passes/data_inputs.h"
#include "executor/passes/distribution.h"
#include "executor/passes/gpu_forms.h"
#include "executor/passes/integer_products.h"
#include "executor/passes/keyed_products.h"
#include "executor/passes/label_use.h"
#include "executor/passes/passes.h"
#include "executor/passes/placement.h"
#include "executor/passes/tiling.h"
#include "framework/profile/profile.h"
#include "framework/update/optimizer.h"

namespace hedgerow {
namespace {

// The gradient operators of `train` go before the first operator that reads a gradient or updates.
size_t CountForwardOps(const Program& program) {
  if (!program.train) return program.ops.size();
  std::set<std::string> written;
  for (size_t i = 0; i < program.ops.size(); ++i) {
    const OpDesc& op = program.ops[i];
    const auto awaits = [&](const std::string& in) {
      return GradientBase(in) && !written.contains(in);
    };
    if (Optimizers().Has(op.type) || std::ranges::any_of(op.inputs, awaits)) return i;
    written.insert(op.outputs.begin(), op.outputs.end());
  }
  return program.ops.size();
}

// The parameters, and any other variable whose gradient is fetched or read.
std::set<std::string> WantedGradients(const Graph& graph, std::span<const OpDesc> readers,
                                      std::vector<std::string> read) {
  for (const OpDesc& op : readers) read.append_range(op.inputs);
  std::set<std::string> wanted;
  for (const std::string& name : read) {
    const std::optional<std::string> base = GradientBase(name);
    if (base && graph.Has(*base) && graph.Var(*base).meta.dtype == DataType::kFp32) {
      wanted.insert(*base);
    }
  }
  for (const auto& [name, var] : graph.vars()) {
    if (var.param && !var.is_static()) wanted.insert(name);
  }
  return wanted;
}

void CheckResults(const Program& program, const std::vector<std::string>& fetches,
                  const Graph& graph) {
  for (const std::string& name : fetches) WithContext("--fetch", [&] { graph.Var(name); });
  if (!program.predict) return;
  WithContext(StrCat(program.predict->location, ": `predict`"), [&] {
    const GraphVar& output = graph.Var(program.predict->output);
    Require(output.meta.kind == VarKind::kTensor && output.meta.dtype == DataType::kFp32,
            "the output ", Quoted{output.name}, " must be a dense FP32 tensor");
  });
}

std::set<std::string> NeededFeeds(const Graph& graph, std::vector<std::string> read) {
  for (const OpDesc& op : graph.ops()) read.append_range(op.inputs);
  std::set<std::string> feeds;
  for (const std::string& name : read) {
    if (!name.empty() && graph.Var(name).role == Role::kFeed) feeds.insert(name);
  }
  return feeds;
}

Attributes WithoutDefaults(const OpDesc& op) {
  Attributes attrs;
  for (const auto& [name, value] : op.attrs.list()) {
    if (MakerOf(op).attr(name).default_value != value) attrs.Set(name, value);
  }
  return attrs;
}

std::shared_ptr<const GpuTeam> OpenGpus(const Program& program, const CompileOptions& options) {
  if (options.place ? options.place->device == Device::kCpu : !AsksForGpu(program)) return nullptr;
  GpuOptions gpu = options.gpu;
  if (options.scoring) {
    gpu.count = 1;
    gpu.always_exchange = false;
  }
  return std::make_shared<GpuTeam>(options.place.value_or(Place()).index, std::move(gpu),
                                   *options.cluster);
}

// Returns nothing if a single rank has each batch to itself.
std::optional<Sharing> SharingOf(const Plan& plan) {
  if (!plan.cluster->alone()) {
    return Sharing{plan.cluster->ranks(), plan.gpus ? Device::kGpu : Device::kCpu, true,
                   plan.scoring};
  }
  if (!plan.gpus || plan.gpus->exchange(0) == nullptr) return std::nullopt;
  return Sharing{plan.ranks(), Device::kGpu};
}

FusionOptions FusionOptionsFor(const Program& program, const CompileOptions& options,
                               const Plan& plan) {
  FusionOptions fusion{options.scoring, !plan.gpus};
  // Only a data file is sure to give values that go with the ids.
  if (plan.gpus || !options.data || !program.data) return fusion;
  fusion.values_of_ids[program.data->sparse] = program.data->values;
  for (const GroupDesc& group : program.data->groups)
    fusion.values_of_ids[group.sparse] = group.values;
  return fusion;
}

void PlaceOperators(const Program& program, const CompileOptions& options, Plan& plan) {
  if (!plan.gpus) return PlaceOnCpu(plan.graph);
  const Device usual = options.place ? Device::kGpu : program.place.value_or(Device::kCpu);
  for (const std::string& line :
       ChoosePlaces(usual, options.data && options.data->timed, plan.graph))
    plan.gpus->Note(line);
  if (SharingOf(plan)) RequireStateAtHome(Device::kGpu, plan.graph);
  plan.fetched_as = InsertTransfers(options.fetches, plan.graph);
}

Graph Build(Program program, const CompileOptions& options,
            const std::optional<TilingOptions>& tiling) {
  DeclareCtrParts(program);
  TellLabels(options.data, program);
  CheckNames(program);
  if (!options.keeps_ones) DropOnes(options.data, options.fetches, program);
  Graph graph = DeclareVariables(program, options.data);
  SizeTablesByFields(program, graph);
  const std::span<const OpDesc> forward = std::span(program.ops).first(CountForwardOps(program));
  const std::span<const OpDesc> rest = std::span(program.ops).subspan(forward.size());
  AddOperators(program, forward, graph);
  CheckComponents(program, graph);
  const std::set<std::string> wanted = WantedGradients(graph, rest, options.fetches);
  const auto is_temporary = [&](const std::string& name) {
    return graph.Var(name).role == Role::kTemporary;
  };
  if (tiling && std::ranges::none_of(wanted, is_temporary)) TileOperators(*tiling, graph);
  if (program.train) {
    AddGradients(*program.train, wanted, graph);
    CheckDeclaredGradients(program, graph);
    AddOperators(program, rest, graph);
  }
  CheckLayerParameters(program, graph);
  HoldMasks(options.masked, graph);
  AddHooks(graph);
  JoinPruningGroups(graph);
  if (program.train) AddOptimizers(*program.train, graph);
  DropCtrLabels(graph);
  if (!options.scoring) ChooseLazyDecay(graph);
  CheckResults(program, options.fetches, graph);
  return graph;
}

}  // namespace

const std::vector<std::string>& OptionalPasses() {
  static const std::vector<std::string> names = {"dead_code",      "dedup_keys",     "fusion",
                                                 "read_ahead",     "overlap",        "memory_plan",
                                                 "sparse_kernels", "keyed_products", "tiling"};
  return names;
}

Graph BuildGraph(Program program, const CompileOptions& options) {
  return Build(std::move(program), options, std::nullopt);
}

Plan Compile(const Program& program, const CompileOptions& options) {
  const Timed timed(Stage::kCompile);
  for (const std::string& name : options.disabled_passes) {
    Require(std::ranges::contains(OptionalPasses(), name), "there is no optional pass ",
            Quoted{name}, Suggest(name, OptionalPasses()));
  }
  const auto enabled = [&](const char* pass) {
    return !std::ranges::contains(options.disabled_passes, pass);
  };
  Plan plan;
  plan.scoring = options.scoring;
  plan.watched = options.watched;
  plan.cluster = options.cluster;
  plan.gpus = OpenGpus(program, options);
  const std::optional<Sharing> sharing = SharingOf(plan);
  const TilingOptions tiling{sharing.has_value(), options.int8_parameters};
  plan.graph = Build(program, options,
                     enabled("tiling") && !plan.gpus ? std::optional(tiling) : std::nullopt);
  Graph& graph = plan.graph;
  if (plan.gpus) ExpandForGpu(graph);
  std::vector<std::string> kept = options.fetches;
  if (!options.watched.empty()) kept.push_back(options.watched);
  const auto remove_dead_code = [&] {
    // For scoring this is no optimisation: it is what drops the updates.
    if (options.scoring || enabled("dead_code")) RemoveDeadCode(kept, options.scoring, graph);
  };
  remove_dead_code();
  if (sharing) ShareBatches(kept, *sharing, graph);
  LowerSparseParameters(graph);
  const KeyedInputs keyed =
      enabled("keyed_products") && !plan.gpus ? FindKeyedInputs(kept, graph) : KeyedInputs();
  // A GPU's tables take only distinct keys, and so do those of other ranks.
  if (enabled("dedup_keys") || plan.gpus || sharing) DeduplicateKeys(graph);
  if (sharing) RouteKeys(sharing->home, graph);
  if (enabled("fusion")) {
    SplitRowsEarly(graph);
    Fuse(kept, FusionOptionsFor(program, options, plan), graph);
  }
  if (enabled("sparse_kernels")) ChooseSparseKernels(options.densities, graph);
  UseKeyedProducts(keyed, graph);
  if (options.scoring && !plan.gpus) UseIntegerProducts(options.int8_parameters, graph);
  remove_dead_code();
  if (options.scoring && enabled("fusion")) {
    JoinSparseLayers(kept, graph);
    remove_dead_code();
  }
  const std::vector<std::string> read_late =
      enabled("fusion") && !plan.gpus ? StreamRows(kept, graph) : std::vector<std::string>();
  PlaceOperators(program, options, plan);
  for (const auto& copy : plan.fetched_as) kept.push_back(copy.second);
  plan.feeds = NeededFeeds(graph, kept);
  if (enabled("read_ahead")) plan.read_ahead_ops = HoistReadAhead(graph);
  plan.waves = Schedule(graph, plan.read_ahead_ops, options.scoring, enabled("overlap"));
  kept.append_range(read_late);
  if (enabled("memory_plan")) plan.memory = PlanMemory(graph, plan.waves, kept);
  return plan;
}

Program ExpandProgram(const Program& program) {
  const Graph graph = BuildGraph(program, {.keeps_ones = true});
  Program expanded{program.file, program.name, program.data,    {},
                   {},           {},           program.predict, program.place};
  std::set<std::string> declared;
  for (const VarDesc& var : program.vars) declared.insert(var.name);
  for (const auto& [name, var] : graph.vars()) {
    if (var.role == Role::kTemporary || (var.role == Role::kFeed && !declared.contains(name))) {
      continue;
    }
    if (!var.part_of.empty()) continue;
    VarDesc& copy = expanded.vars.emplace_back(var);
    if (copy.param)
      copy.param = ParamDesc{.initializer = copy.param->initializer,
                             .sparse = copy.param->sparse,
                             .is_static = copy.param->is_static};
  }
  for (OpDesc op : graph.ops()) {
    op.attrs = WithoutDefaults(op);
    // Operators made from one of the user's share its name, which a program may not repeat.
    op.name.clear();
    expanded.ops.push_back(std::move(op));
  }
  return expanded;
}

}  // namespace hedgerow
