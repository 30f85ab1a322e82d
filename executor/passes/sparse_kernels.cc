#include <cmath>

#include "executor/passes/rewrite.h"
#include "executor/passes/sparse_parameters.h"
#include "framework/registry/initializer.h"

namespace hedgerow {
namespace {

// The costs for one example, in multiply-adds of the dense product, of one sparse entry and of
// transposing one element of the input or the output.
constexpr double kEntryCost = 2.5;
constexpr double kTransposeCost = 8;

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
    if (copy == nullptr || changes_.Outdate(*copy) || !Pays(copy->inputs[0])) return std::nullopt;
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
        !Pays(entries.inputs[0])) {
      return std::nullopt;
    }
    return StandIn(*product, "sparse_fc_grad",
                   {entries.inputs[0], product->inputs[0], product->inputs[1]}, entries.outputs,
                   entries.attrs);
  }

  bool Pays(const std::string& parameter) {
    const GraphVar& var = graph_->Var(parameter);
    const auto height = static_cast<double>(var.meta.shape[0]);
    const auto width = static_cast<double>(var.meta.shape[1]);
    return kEntryCost * DensityOf(var) * height * width + kTransposeCost * (height + width) <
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

}  // namespace

void ChooseSparseKernels(const Densities& loaded, Graph& graph) {
  if (HasSparseParameter(graph)) KernelChooser(loaded, graph).Run();
}

}  // namespace hedgerow
