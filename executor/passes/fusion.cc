#include "executor/passes/layer_product.h"
#include "executor/passes/passes.h"

namespace hedgerow {
namespace {

// Each rule looks back from an operator through those that wrote its inputs, and returns one
// that gives the same outputs, to the bit, from earlier variables.
class Fuser {
 public:
  Fuser(const std::vector<std::string>& fetches, const FusionOptions& options, Graph& graph)
      : graph_(&graph), options_(&options), changes_(graph) {
    for (const std::string& name : fetches) ++readers_[name];
  }

  void Run() {
    std::vector<OpDesc> ops = graph_->TakeOps();
    for (const OpDesc& op : ops) {
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        if (!MakerOf(op).input(i).shape_only) ++readers_[op.inputs[i]];
      }
    }
    for (OpDesc& op : ops) {
      changes_.Note(op);
      RedirectShapeReads(op);
      std::optional<OpDesc> fused = Rewrite(op);
      if (fused && fused->type == "fused_fc") {
        absorbed_into_[op.inputs[op.inputs[0] == fused->inputs[2] ? 1 : 0]] = op.outputs[0];
      }
      graph_->Add(fused ? std::move(*fused) : std::move(op));
    }
  }

 private:
  std::optional<OpDesc> Rewrite(const OpDesc& op) {
    if (op.type == "sequence_pool") return FusePool(op);
    if (op.type == "fm_interaction") return FuseFm(op);
    if (op.type == "ffm_interaction") return FuseFfm(op);
    if (op.type == "gather_rows_grad") return FuseRowGradients(op);
    if (op.type == "add")
      return FuseBias(op, Writer(*graph_, op.inputs[0], "matmul") != nullptr ? 0 : 1);
    if (op.type == "relu") return FuseRelu(op);
    if (op.type == "relu_grad" && options_->on_cpu) return FuseGate(op);
    // In scoring a dropout is only a view of its input, which costs no copy.
    if (op.type == "dropout" && options_->scoring) {
      return StandIn(op, "reshape_like", {op.inputs[0], op.inputs[0]}, op.outputs);
    }
    return std::nullopt;
  }

  std::optional<OpDesc> FusePool(const OpDesc& pool) const {
    const OpDesc* gather = Writer(*graph_, pool.inputs[0], "gather_rows");
    if (gather == nullptr || RankOf(pool.inputs[0]) != 2) return std::nullopt;
    std::vector<std::string> inputs = gather->inputs;
    inputs.insert(inputs.end(), pool.inputs.begin() + 1, pool.inputs.end());
    return StandIn(pool, "pool_rows", inputs, pool.outputs, pool.attrs);
  }

  // The inputs of the gather_rows that wrote a variable and then, if a `mul` came between, the
  // values of its ids. Empty for any other variable.
  std::vector<std::string> ValuedRows(const std::string& name) const {
    if (RankOf(name) != 2) return {};
    if (const OpDesc* gather = Writer(*graph_, name, "gather_rows")) return gather->inputs;
    const OpDesc* product = Writer(*graph_, name, "mul");
    for (size_t i = 0; product != nullptr && i < 2; ++i) {
      const OpDesc* gather = Writer(*graph_, product->inputs[i], "gather_rows");
      if (gather == nullptr || RankOf(product->inputs[i]) != 2) continue;
      const OpDesc* unique = Writer(*graph_, gather->inputs[1], "unique_keys");
      const auto values = options_->values_of_ids.find(unique != nullptr ? unique->inputs[0] : "");
      if (values != options_->values_of_ids.end() && values->second == product->inputs[1 - i]) {
        return {gather->inputs[0], gather->inputs[1], values->second};
      }
    }
    return {};
  }

  std::optional<OpDesc> FuseFm(const OpDesc& fm) {
    const std::vector<std::string> inputs = ValuedRows(fm.inputs[0]);
    if (inputs.empty()) return std::nullopt;
    const std::string sums = graph_->NewName(fm.outputs[0] + "@sums");
    fm_sums_[fm.inputs[0]] = sums;
    return StandIn(fm, "fm_rows", inputs, {fm.outputs[0], sums}, fm.attrs);
  }

  std::optional<OpDesc> FuseFfm(const OpDesc& ffm) const {
    const std::vector<std::string> inputs = ValuedRows(ffm.inputs[0]);
    if (inputs.empty() || !options_->on_cpu) return std::nullopt;
    return StandIn(ffm, "ffm_rows", inputs, ffm.outputs);
  }

  // The gradient of an interaction, perhaps through that of a `mul` by the ids' values. That is
  // another `mul`, and then a reduce_like that here has nothing to sum.
  std::optional<OpDesc> FusePairsGradient(const OpDesc& op) const {
    const OpDesc* reduce = Writer(*graph_, op.inputs[4], "reduce_like");
    const OpDesc* product = reduce != nullptr ? Writer(*graph_, reduce->inputs[0], "mul") : nullptr;
    const std::string& gradient = product != nullptr ? product->inputs[0] : op.inputs[4];
    const OpDesc* fm = Writer(*graph_, gradient, "fm_interaction_grad");
    const OpDesc* backward = fm != nullptr ? fm : Writer(*graph_, gradient, "ffm_interaction_grad");
    std::vector<std::string> rows = {op.inputs[0], op.inputs[1]};
    if (product != nullptr) rows.push_back(product->inputs[1]);
    if (backward == nullptr || changes_.Outdate(*backward) ||
        !(fm != nullptr ? fm_sums_.contains(fm->inputs[0]) : options_->on_cpu) ||
        ValuedRows(backward->inputs[0]) != rows) {
      return std::nullopt;
    }
    std::vector<std::string> inputs(op.inputs.begin(), op.inputs.begin() + 4);
    inputs.push_back(backward->inputs[1]);
    if (fm != nullptr) inputs.push_back(fm_sums_.at(fm->inputs[0]));
    if (product != nullptr) inputs.push_back(rows.back());
    return StandIn(*backward, fm != nullptr ? "fm_rows_grad" : "ffm_rows_grad", inputs, op.outputs,
                   backward->attrs);
  }

  std::optional<OpDesc> FuseRowGradients(const OpDesc& op) const {
    // gather_rows_grad(Pulled, Index, Offsets, Order, Out@GRAD)
    if (std::optional<OpDesc> pairs = FusePairsGradient(op)) return pairs;
    const OpDesc* backward = graph_->Producer(op.inputs[4]);
    if (backward == nullptr || backward->inputs.empty() || backward->outputs[0] != op.inputs[4]) {
      return std::nullopt;
    }
    const std::string& rows = backward->inputs[0];
    const OpDesc* gather = Writer(*graph_, rows, "gather_rows");
    if (gather == nullptr || RankOf(rows) != 2 || gather->inputs[0] != op.inputs[0] ||
        changes_.Outdate(*backward)) {
      return std::nullopt;
    }
    std::vector<std::string> inputs(op.inputs.begin(), op.inputs.begin() + 4);
    inputs.insert(inputs.end(), backward->inputs.begin() + 1, backward->inputs.end());
    if (backward->type == "sequence_pool_grad" &&
        backward->attrs.Get<std::string>("pool") != "max") {
      return StandIn(*backward, "pool_rows_grad", inputs, op.outputs, backward->attrs);
    }
    return std::nullopt;
  }

  std::optional<OpDesc> FuseBias(const OpDesc& add, size_t product_at) const {
    const std::string& bias = add.inputs[1 - product_at];
    const OpDesc* product = SoleSource(add.inputs[product_at], "matmul");
    if (product == nullptr || !IsMatmul(*product, false, false)) return std::nullopt;
    const int64_t columns = graph_->Var(add.inputs[product_at]).meta.shape[1];
    if (columns == kUnknown || graph_->Var(bias).meta.shape != Shape{columns}) {
      return std::nullopt;
    }
    return StandIn(*product, "fused_fc", {product->inputs[0], product->inputs[1], bias},
                   add.outputs);
  }

  std::optional<OpDesc> FuseRelu(const OpDesc& relu) const {
    const OpDesc* fc = SoleSource(relu.inputs[0], "fused_fc");
    if (fc == nullptr || fc->attrs.Get<bool>("relu")) return std::nullopt;
    return StandIn(*fc, "fused_fc", fc->inputs, relu.outputs, {{"relu", true}});
  }

  // After a relu and a dropout, an element is above zero only if both let it pass.
  std::optional<OpDesc> FuseGate(const OpDesc& relu_grad) const {
    std::string gate = relu_grad.inputs[0];
    std::string gradient = relu_grad.inputs[1];
    double gain = 1;
    if (const OpDesc* backward = SoleSource(gradient, "dropout_grad")) {
      const OpDesc* dropout = Writer(*graph_, backward->inputs[0], "dropout");
      const auto rate = backward->attrs.Get<double>("rate");
      if (dropout == nullptr || dropout->inputs[0] != gate ||
          dropout->attrs.Get<double>("rate") != rate) {
        return std::nullopt;
      }
      gate = dropout->outputs[0];
      gradient = backward->inputs[1];
      gain = 1 / (1 - rate);
    }
    const OpDesc* product = SoleSource(gradient, "matmul");
    // A sparse matrix may get a kernel of its own.
    if (product == nullptr || !IsMatmul(*product, false, true) ||
        Writer(*graph_, product->inputs[1], "sparse_to_dense") != nullptr) {
      return std::nullopt;
    }
    return StandIn(*product, "gated_matmul", {product->inputs[0], product->inputs[1], gate},
                   relu_grad.outputs, {{"gain", static_cast<double>(static_cast<float>(gain))}});
  }

  // The writer of `name`, if it has that type and no other reader. Otherwise fusing would run it
  // twice.
  const OpDesc* SoleSource(const std::string& name, std::string_view type) const {
    const OpDesc* op = Writer(*graph_, name, type);
    return op != nullptr && readers_.at(name) == 1 && !changes_.Outdate(*op) ? op : nullptr;
  }

  // A gradient that needs only the shape of an absorbed result must not keep its writer alive.
  void RedirectShapeReads(OpDesc& op) const {
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      while (MakerOf(op).input(i).shape_only && absorbed_into_.contains(op.inputs[i])) {
        op.inputs[i] = absorbed_into_.at(op.inputs[i]);
      }
    }
  }

  int RankOf(const std::string& name) const { return graph_->Var(name).meta.shape.rank(); }

  Graph* graph_;
  const FusionOptions* options_;
  StateChanges changes_;
  std::map<std::string, int> readers_;
  std::map<std::string, std::string> absorbed_into_;
  // The second output of the fm_rows that replaced the fm_interaction of each variable.
  std::map<std::string, std::string> fm_sums_;
};

}  // namespace

void Fuse(const std::vector<std::string>& fetches, const FusionOptions& options, Graph& graph) {
  Fuser(fetches, options, graph).Run();
}

}  // namespace hedgerow
