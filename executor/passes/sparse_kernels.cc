#include <cmath>
#include <set>

#include "executor/passes/rewrite.h"
#include "executor/passes/sparse_parameters.h"
#include "framework/registry/initializer.h"

namespace hedgerow {
namespace {

// The costs for one example, in multiply-adds of the dense product, of one sparse entry and of
// transposing one element of the input or the output.
constexpr double kEntryCost = 1.6;
constexpr double kTransposeCost = 8;
// The share of its multiply-adds that the dense product is left with, beside the zeros of a ReLU.
constexpr double kAfterRelu = 0.45;

// The density of a new parameter. It must equal what a save records, so that resuming chooses the
// same kernel.
double InitialDensity(const GraphVar& var) {
  const auto size = static_cast<double>(var.meta.shape.elements());
  const ParamDesc param = var.param.value_or(ParamDesc());
  if (param.sparse && param.sparse->density)
    return std::round(size * *param.sparse->density) / size;
  if (!param.initializer) return 1;
  LoDTensor values;
  values.Resize(var.meta.shape);
  Initializers()
      .Create(*param.initializer)
      ->Fill(math::RandomStream(0), values.shape(), values.data());
  const auto zeros = std::count(values.data(), values.data() + values.size(), 0.0F);
  return static_cast<double>(values.size() - zeros) / size;
}

class KernelChooser {
 public:
  KernelChooser(Densities loaded, Graph& graph)
      : densities_(std::move(loaded)), graph_(&graph), changes_(graph) {}

  void Run() {
    for (OpDesc& op : graph_->TakeOps()) {
      std::optional<OpDesc> sparse;
      if (op.type == "matmul" || op.type == "fused_fc") sparse = SparseProduct(op);
      if (op.type == "pattern_entries") sparse = SparseGradient(op);
      changes_.Note(op);
      graph_->Add(sparse ? std::move(*sparse) : std::move(op));
    }
  }

 private:
  std::optional<OpDesc> SparseProduct(const OpDesc& product) {
    const OpDesc* copy = Writer(*graph_, product.inputs[1], "sparse_to_dense");
    if (copy == nullptr || changes_.Outdate(*copy) ||
        !Pays(copy->inputs[0], HasZeros(product.inputs[0])))
      return std::nullopt;
    std::vector<std::string> inputs = product.inputs;
    inputs[1] = std::exchange(inputs[0], copy->inputs[0]);
    Attributes attrs = copy->attrs;
    if (product.type == "fused_fc") {
      attrs.Set("relu", product.attrs.Get<bool>("relu"));
    } else if (product.attrs.Get<bool>("transpose_x")) {
      return std::nullopt;
    } else {
      attrs.Set("transpose", product.attrs.Get<bool>("transpose_y"));
    }
    return StandIn(product, "sparse_fc", inputs, product.outputs, attrs);
  }

  std::optional<OpDesc> SparseGradient(const OpDesc& entries) {
    const OpDesc* product = Writer(*graph_, entries.inputs[1], "matmul");
    if (product == nullptr || !product->attrs.Get<bool>("transpose_x") ||
        product->attrs.Get<bool>("transpose_y") || changes_.Outdate(*product) ||
        !Pays(entries.inputs[0], HasZeros(product->inputs[0]) || HasZeros(product->inputs[1]))) {
      return std::nullopt;
    }
    return StandIn(*product, "sparse_fc_grad",
                   {entries.inputs[0], product->inputs[0], product->inputs[1]}, entries.outputs,
                   entries.attrs);
  }

  // Whether a ReLU or its gradient made the variable, fused or not.
  bool HasZeros(const std::string& name) const {
    const OpDesc* op = graph_->Producer(name);
    while (op != nullptr &&
           (op->type == "dropout" || op->type == "dropout_share" || op->type == "reshape_like")) {
      op = graph_->Producer(op->inputs[0]);
    }
    if (op == nullptr) return false;
    if (op->type == "fused_fc" || op->type == "sparse_fc") return op->attrs.Get<bool>("relu");
    return op->type == "relu" || op->type == "relu_grad" || op->type == "gated_matmul";
  }

  bool Pays(const std::string& parameter, bool skips_zeros) {
    const GraphVar& var = graph_->Var(parameter);
    const auto height = static_cast<double>(var.meta.shape[0]);
    const auto width = static_cast<double>(var.meta.shape[1]);
    const double entry = skips_zeros ? kEntryCost / kAfterRelu : kEntryCost;
    return entry * DensityOf(var) * height * width + kTransposeCost * (height + width) <
           height * width;
  }

  double DensityOf(const GraphVar& var) {
    if (!densities_.contains(var.name)) densities_[var.name] = InitialDensity(var);
    return densities_.at(var.name);
  }

  Densities densities_;
  Graph* graph_;
  StateChanges changes_;
};

bool IsPlainLayer(const OpDesc& op) {
  return op.type == "sparse_fc" && !op.attrs.Get<bool>("transpose");
}

OpDesc AppendLayer(OpDesc layers, const OpDesc& fc) {
  auto relus =
      layers.attrs.GetOptional<std::vector<int64_t>>("relus").value_or(std::vector<int64_t>());
  relus.push_back(fc.attrs.Get<bool>("relu") ? 1 : 0);
  layers.inputs.resize(2 * relus.size() - 1);
  layers.inputs.push_back(fc.inputs[0]);
  if (fc.inputs.size() > 2) layers.inputs.push_back(fc.inputs[2]);
  layers.outputs = fc.outputs;
  layers.attrs.Set("relus", relus);
  layers.attrs.Set("size", fc.attrs.Get<std::vector<int64_t>>("shape")[1]);
  return layers;
}

// A sparse_layers that does the work of `before`, which is one or a sparse_fc, and then of `fc`.
OpDesc WithLayer(const OpDesc& before, const OpDesc& fc) {
  if (before.type == "sparse_layers") return AppendLayer(before, fc);
  const Attributes attrs{{"in", before.attrs.Get<std::vector<int64_t>>("shape")[0]}};
  return AppendLayer(
      AppendLayer(StandIn(before, "sparse_layers", {before.inputs[1]}, {}, attrs), before), fc);
}

}  // namespace

void ChooseSparseKernels(const Densities& loaded, Graph& graph) {
  if (HasSparseParameter(graph)) KernelChooser(loaded, graph).Run();
}

void JoinSparseLayers(const std::vector<std::string>& fetches, Graph& graph) {
  if (!HasSparseParameter(graph)) return;
  std::vector<OpDesc> ops = graph.TakeOps();
  std::map<std::string, std::set<const OpDesc*>> readers;
  for (const std::string& name : fetches) readers[name].insert(nullptr);
  for (const OpDesc& op : ops) {
    for (const std::string& name : op.inputs) readers[name].insert(&op);
  }
  const auto source_of = [&](const std::string& name) {
    return readers[name].size() == 1 ? graph.Producer(name) : nullptr;
  };
  for (const OpDesc& op : ops) {
    const OpDesc* source = IsPlainLayer(op) ? source_of(op.inputs[1]) : nullptr;
    // This is what fusion leaves of a dropout in scoring.
    if (source != nullptr && source->type == "reshape_like" &&
        source->inputs[0] == source->inputs[1]) {
      source = source_of(source->inputs[0]);
    }
    const bool joins =
        source != nullptr && (source->type == "sparse_layers" || IsPlainLayer(*source));
    graph.Add(joins ? WithLayer(*source, op) : op);
  }
}

}  // namespace hedgerow
