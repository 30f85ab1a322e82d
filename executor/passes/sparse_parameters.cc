#include "executor/passes/sparse_parameters.h"

#include "executor/passes/rewrite.h"
#include "framework/base/error.h"
#include "framework/update/optimizer.h"

namespace hedgerow {
namespace {

std::vector<StateSpec> StateOf(const OpDesc& op) {
  return Operators().Get(op.type).create(op.attrs)->State(VarKind::kTensor);
}

class Lowering {
 public:
  explicit Lowering(Graph& graph) : graph_(&graph), changes_(graph) {}

  void Run() {
    NoteClippedGradients();
    for (OpDesc& op : graph_->TakeOps()) {
      WithContext(op.Context(), [&] { Lower(op); });
      changes_.Note(op);
      graph_->Add(std::move(op));
    }
  }

 private:
  bool NamesSparse(const std::string& name) const {
    return !name.empty() && IsSparse(graph_->Var(name));
  }
  bool IsSparseUpdate(const OpDesc& op) const {
    return Optimizers().Has(op.type) && NamesSparse(op.inputs[0]);
  }

  void NoteClippedGradients() {
    for (const OpDesc& op : graph_->ops()) {
      if (!IsSparseUpdate(op)) continue;
      if (const OpDesc* clip = Writer(*graph_, op.inputs[1], "clip_by_norm")) {
        clipped_[clip->inputs[0]] = op.inputs[0];
      }
    }
  }

  void Lower(OpDesc& op) {
    if (IsSparseUpdate(op)) return LowerUpdate(op);
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      std::string& input = op.inputs[i];
      if (op.type == "global_norm" && clipped_.contains(input)) {
        // What lies outside the pattern must add nothing to the norm.
        input = Entries(op, clipped_.at(input), input);
      } else if (NamesSparse(input)) {
        Require(!MakerOf(op).input(i).changed && (i > 0 || StateOf(op).empty()), Quoted{input},
                " is sparse, with a fixed pattern, so only an optimizer may change it or keep "
                "state for it; if it has a pruning hook, remove that");
        input = DenseCopy(op, input);
      }
    }
  }

  void LowerUpdate(OpDesc& update) {
    const std::string& parameter = update.inputs[0];
    update.inputs[1] = Entries(update, parameter, update.inputs[1]);
    copies_.erase(parameter);
  }

  std::string Emit(const OpDesc& near, const std::string& type, std::vector<std::string> inputs,
                   Attributes attrs) {
    std::string output = graph_->NewName(inputs[0]);
    graph_->Add(StandIn(near, type, std::move(inputs), {output}, std::move(attrs)));
    return output;
  }

  Attributes ShapeOf(const std::string& parameter) const {
    const std::span<const int64_t> dims = graph_->Var(parameter).meta.shape.dims();
    return {{"shape", std::vector<int64_t>(dims.begin(), dims.end())}};
  }

  std::string DenseCopy(const OpDesc& reader, const std::string& parameter) {
    std::string& copy = copies_[parameter];
    if (copy.empty()) copy = Emit(reader, "sparse_to_dense", {parameter}, ShapeOf(parameter));
    return copy;
  }

  std::string Entries(const OpDesc& reader, const std::string& parameter,
                      const std::string& gradient, int depth = 0) {
    std::string& entries = entries_[{parameter, gradient}];
    if (entries.empty()) entries = TakeEntries(reader, parameter, gradient, depth);
    return entries;
  }

  // Looks back through what works element by element, to take the entries where they are computed.
  std::string TakeEntries(const OpDesc& reader, const std::string& parameter, std::string gradient,
                          int depth) {
    const OpDesc* writer = graph_->Producer(gradient);
    if (writer != nullptr && depth < limits::kNesting && PassesThrough(*writer, parameter)) {
      OpDesc op = *writer;
      for (size_t i = 0; i < (op.type == "sum" ? op.inputs.size() : 1); ++i) {
        op.inputs[i] = Entries(reader, parameter, op.inputs[i], depth + 1);
      }
      return op.type == "reshape_like" ? op.inputs[0] : Emit(op, op.type, op.inputs, op.attrs);
    }
    if (graph_->Var(gradient).meta.kind == VarKind::kSelectedRows) {
      const std::string zeros =
          Emit(reader, "fill_like", {DenseCopy(reader, parameter)}, {{"value", 0.0}});
      gradient = Emit(reader, "sum", {zeros, gradient}, {});
    }
    return Emit(reader, "pattern_entries", {parameter, gradient}, ShapeOf(parameter));
  }

  bool PassesThrough(const OpDesc& op, const std::string& parameter) const {
    if (changes_.Outdate(op)) return false;
    if (op.type != "reshape_like") return op.type == "sum" || op.type == "clip_by_norm";
    return graph_->Var(op.inputs[0]).meta.shape == graph_->Var(parameter).meta.shape;
  }

  Graph* graph_;
  StateChanges changes_;
  // The parameter of each gradient that is clipped on its way to the optimizer.
  std::map<std::string, std::string> clipped_;
  // The dense copy of each parameter, until that changes.
  std::map<std::string, std::string> copies_;
  // By parameter and gradient.
  std::map<std::pair<std::string, std::string>, std::string> entries_;
};

}  // namespace

bool HasSparseParameter(const Graph& graph) {
  return std::ranges::any_of(graph.vars(), [](const auto& var) { return IsSparse(var.second); });
}

void LowerSparseParameters(Graph& graph) {
  if (HasSparseParameter(graph)) Lowering(graph).Run();
}

}  // namespace hedgerow
