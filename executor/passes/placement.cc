#include "executor/passes/placement.h"

#include <ranges>
#include <set>

#include "executor/passes/rewrite.h"
#include "framework/gpu/backend.h"
#include "framework/update/optimizer.h"

namespace hedgerow {
namespace {

// What keeps a parameter or a table on the host, or "" if its declaration does not.
std::string ObstacleIn(const GraphVar& var, bool timed) {
  if (var.param && var.param->sparse) return "it is stored as a sparse matrix";
  if (var.meta.kind != VarKind::kTable) return "";
  if (timed) return "only the host can end a day in the middle of a file";
  if (var.table && (var.table->max_keys != 0 || var.table->max_bytes != 0)) {
    return "only the host can evict keys";
  }
  if (var.param && var.param->initializer && !RowInitOf(*var.param->initializer)) {
    return StrCat("the initializer ", Quoted{var.param->initializer->type}, " has no GPU form");
  }
  return "";
}

class Placer {
 public:
  Placer(Device usual, bool timed, Graph& graph) : usual_(usual), timed_(timed), graph_(&graph) {}

  std::vector<std::string> Run() {
    PlaceState();
    std::vector<OpDesc> ops = graph_->ops();
    // Backwards, so that a deduplication sees where its keys are read.
    for (OpDesc& op : ops | std::views::reverse) {
      op.place = PlaceOf(op);
      if (op.place == Device::kCpu) read_on_cpu_.insert(op.inputs.begin(), op.inputs.end());
    }
    graph_->TakeOps();
    for (OpDesc& op : ops) graph_->Add(std::move(op));
    return {notes_.begin(), notes_.end()};
  }

 private:
  // The parts of a table go wherever it goes.
  void PlaceState() {
    std::map<std::string, std::string> obstacles;
    for (const auto& entry : graph_->vars()) {
      const GraphVar& var = entry.second;
      if (var.role != Role::kState) continue;
      std::string& obstacle = obstacles[var.Owner()];
      if (obstacle.empty()) obstacle = ObstacleIn(var, timed_);
    }
    for (const OpDesc& op : graph_->ops()) {
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        if (!NeedsInPlace(op, i)) continue;
        std::string& obstacle = obstacles[graph_->Var(op.inputs[i]).Owner()];
        if (obstacle.empty()) obstacle = ObstacleOf(op);
      }
    }
    for (const auto& [name, obstacle] : obstacles) {
      GraphVar& var = graph_->Var(name);
      var.place = var.place.value_or(usual_);
      if (var.place == Device::kCpu || obstacle.empty()) continue;
      var.place = Device::kCpu;
      notes_.insert(StrCat(Quoted{name}, " stays on the CPU: ", obstacle, "."));
    }
    for (const auto& [name, var] : graph_->vars()) {
      if (!var.part_of.empty()) graph_->Var(name).place = graph_->Var(var.part_of).place;
    }
  }

  // Whether the operator must run where this input lives, as a copy of it would not do.
  bool NeedsInPlace(const OpDesc& op, size_t i) const {
    if (op.inputs[i].empty()) return false;
    const GraphVar& var = graph_->Var(op.inputs[i]);
    if (var.role != Role::kState) return false;
    const PortSpec& port = MakerOf(op).input(i);
    return var.meta.kind == VarKind::kTable || port.changed || port.by_rows ||
           (i == 0 && !Operators().Get(op.type).create(op.attrs)->State(var.meta.kind).empty());
  }

  std::string ObstacleOf(const OpDesc& op) const {
    if (KernelFor(*graph_, op, Device::kGpu) == nullptr) {
      return StrCat("the operator ", Quoted{op.origin.empty() ? op.type : op.origin},
                    " has no GPU kernel");
    }
    if (Optimizers().Has(op.type) && graph_->Var(op.inputs[0]).meta.kind == VarKind::kTensor &&
        graph_->Var(op.inputs[1]).meta.kind != VarKind::kTensor) {
      return "it is dense and its gradient is sparse";
    }
    return "";
  }

  Device PlaceOf(const OpDesc& op) {
    const GraphVar* anchor = nullptr;
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (!NeedsInPlace(op, i)) continue;
      const GraphVar& var = graph_->Var(op.inputs[i]);
      if (anchor != nullptr && anchor->place != var.place) {
        Refuse(op.Context(), ": it needs ", Quoted{anchor->name}, " and ", Quoted{var.name},
               " in one place, but only one is on the GPU; give both `place: \"cpu\"`");
      }
      anchor = &var;
    }
    if (anchor != nullptr) return *anchor->place;
    // The host cannot know how many keys the GPU has found.
    const bool finds_keys = HasTrait(op, OpTrait::kFindsKeys);
    if (finds_keys && read_on_cpu_.contains(op.outputs[0])) return Device::kCpu;
    if (!finds_keys && op.place.value_or(usual_) == Device::kCpu) return Device::kCpu;
    const std::string obstacle = ObstacleOf(op);
    if (obstacle.empty()) return Device::kGpu;
    notes_.insert(StrCat("Running on the CPU: ", obstacle, "."));
    return Device::kCpu;
  }

  Device usual_;
  bool timed_;
  Graph* graph_;
  std::set<std::string> read_on_cpu_;
  std::set<std::string> notes_;
};

class Transfers {
 public:
  explicit Transfers(Graph& graph) : graph_(&graph) {}

  void Add(OpDesc op) {
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const PortSpec& port = MakerOf(op).input(i);
      if (op.inputs[i].empty() || port.shape_only) continue;
      if (port.changed) copies_.erase(op.inputs[i]);
      op.inputs[i] = In(*op.place, op.inputs[i], op);
    }
    graph_->Add(std::move(op));
  }

  // The variable, or a copy of it, in that place.
  std::string In(Device place, const std::string& name, const OpDesc& reader) {
    if (HomeOf(*graph_, name) == place) return name;
    std::string& copy = copies_[name];
    if (copy.empty()) {
      const bool up = place == Device::kGpu;
      copy = graph_->NewName(name + (up ? "@gpu" : "@host"));
      OpDesc transfer = StandIn(reader, up ? "to_gpu" : "to_host", {name}, {copy});
      transfer.place = Device::kGpu;
      graph_->Add(std::move(transfer));
    }
    return copy;
  }

 private:
  Graph* graph_;
  std::map<std::string, std::string> copies_;
};

}  // namespace

bool AsksForGpu(const Program& program) {
  const auto asks = [](const auto& part) { return part.place == Device::kGpu; };
  return asks(program) || std::ranges::any_of(program.vars, asks) ||
         std::ranges::any_of(program.ops, asks);
}

void PlaceOnCpu(Graph& graph) {
  for (const auto& entry : graph.vars()) graph.Var(entry.first).place.reset();
  if (!std::ranges::contains(graph.ops(), Device::kGpu, &OpDesc::place)) return;
  for (OpDesc& op : graph.TakeOps()) {
    op.place.reset();
    graph.Add(std::move(op));
  }
}

std::vector<std::string> ChoosePlaces(Device usual, bool timed, Graph& graph) {
  return Placer(usual, timed, graph).Run();
}

std::map<std::string, std::string> InsertTransfers(const std::vector<std::string>& fetches,
                                                   Graph& graph) {
  Transfers transfers(graph);
  for (OpDesc& op : graph.TakeOps()) transfers.Add(std::move(op));
  std::map<std::string, std::string> copies;
  for (const std::string& name : fetches) {
    if (const OpDesc* producer = graph.Producer(name)) {
      copies[name] = transfers.In(Device::kCpu, name, OpDesc(*producer));
    }
  }
  return copies;
}

Device HomeOf(const Graph& graph, const std::string& name) {
  if (const OpDesc* producer = graph.Producer(name)) {
    if (HasTrait(*producer, OpTrait::kWritesToHost)) return Device::kCpu;
    return producer->place.value_or(Device::kCpu);
  }
  const GraphVar& var = graph.Var(name);
  return var.role == Role::kState ? var.place.value_or(Device::kCpu) : Device::kCpu;
}

DataType KernelType(const Graph& graph, const OpDesc& op) {
  if (!op.inputs.empty() && !op.inputs[0].empty()) return graph.Var(op.inputs[0]).meta.dtype;
  if (!op.outputs.empty() && !op.outputs[0].empty()) return graph.Var(op.outputs[0]).meta.dtype;
  return DataType::kFp32;
}

}  // namespace hedgerow
