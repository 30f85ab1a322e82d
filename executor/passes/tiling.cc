#include "executor/passes/tiling.h"

#include <array>
#include <optional>

#include "executor/passes/layer_product.h"

namespace hedgerow {
namespace {

// Each rule looks back from an operator, and returns one that gives its output from earlier
// variables.
class Tiler {
 public:
  Tiler(const TilingOptions& options, Graph& graph)
      : options_(&options), graph_(&graph), changes_(graph) {}

  void Run() {
    for (OpDesc& op : graph_->TakeOps()) {
      changes_.Note(op);
      std::optional<OpDesc> tiled = Rewrite(op);
      graph_->Add(tiled ? std::move(*tiled) : std::move(op));
    }
  }

 private:
  std::optional<OpDesc> Rewrite(const OpDesc& op) {
    if (op.type == "sequence_pool") return TileAttention(op);
    if (options_->is_shared) return std::nullopt;
    if (op.type == "softmax_cross_entropy") return TileSoftmax(op);
    if (op.type == "reduce_sum") return TileProducts(op);
    return std::nullopt;
  }

  // The writer of an input of `op`, if it has that type and its own inputs have not changed since.
  const OpDesc* Source(const OpDesc* op, size_t input, std::string_view type) const {
    if (op == nullptr || input >= op->inputs.size()) return nullptr;
    const OpDesc* source = Writer(*graph_, op->inputs[input], type);
    return source != nullptr && !changes_.Outdate(*source) ? source : nullptr;
  }

  const VarMeta& Meta(const std::string& name) const { return graph_->Var(name).meta; }

  // Whether a product and the sum that follows are a dense layer with that many outputs.
  bool IsPlainLayer(const OpDesc& product, const OpDesc& sum, int64_t outputs) const {
    const GraphVar& weights = graph_->Var(product.inputs[1]);
    return IsMatmul(product, false, false) && weights.meta.shape[1] == outputs &&
           Meta(sum.inputs[1]).shape == Shape{outputs} &&
           !(weights.param && weights.param->sparse) &&
           !options_->int8_parameters.contains(weights.name);
  }

  std::optional<OpDesc> TileAttention(const OpDesc& pool) const {
    const OpDesc* attention = Source(&pool, 1, "add");
    const OpDesc* second = Source(attention, 0, "matmul");
    const OpDesc* activation = Source(second, 0, "leaky_relu");
    const OpDesc* hidden = Source(activation, 0, "add");
    const OpDesc* first = Source(hidden, 0, "matmul");
    const OpDesc* concat = Source(first, 0, "concat");
    const OpDesc* product = Source(concat, 1, "mul");
    const OpDesc* query = Source(concat, 2, "sequence_expand");
    if (product == nullptr || query == nullptr) return std::nullopt;
    const std::string& rows = pool.inputs[0];
    const VarMeta& meta = Meta(rows);
    const int64_t level = pool.attrs.Get<int64_t>("level");
    const int64_t outputs = Meta(activation->inputs[1]).shape[0];
    const bool fits =
        pool.attrs.Get<std::string>("pool") == "sum" &&
        (level == 0 || level == -meta.lod.depth()) && concat->inputs.size() == 3 &&
        concat->inputs[0] == rows && query->inputs[1] == rows &&
        std::ranges::is_permutation(product->inputs, std::array{rows, query->outputs[0]}) &&
        meta.shape.rank() == 2 && meta.shape[1] > 0 && outputs > 0 &&
        Meta(query->outputs[0]).shape == meta.shape &&
        Meta(concat->outputs[0]).shape[1] == 3 * meta.shape[1] &&
        IsPlainLayer(*first, *hidden, outputs) && IsPlainLayer(*second, *attention, 1);
    if (!fits) return std::nullopt;
    // A step's likeliest fault is in the number of queries, so messages name their operator.
    return StandIn(*query, "attention_pool",
                   {rows, query->inputs[0], first->inputs[1], hidden->inputs[1],
                    activation->inputs[1], second->inputs[1], attention->inputs[1]},
                   pool.outputs);
  }

  std::optional<OpDesc> TileSoftmax(const OpDesc& loss) {
    const OpDesc* logits = Source(&loss, 0, "add");
    const OpDesc* negatives = Source(&loss, 1, "in_batch_negatives");
    const size_t offsets =
        negatives != nullptr && Source(logits, 0, negatives->type) != nullptr ? 0 : 1;
    const OpDesc* scores = Source(logits, 1 - offsets, "matmul");
    const auto& reduction = loss.attrs.Get<std::string>("reduction");
    if (negatives == nullptr || scores == nullptr || !IsMatmul(*scores, false, true) ||
        negatives->outputs != std::vector{logits->inputs[offsets], loss.inputs[1]} ||
        Meta(scores->inputs[0]).shape != Meta(scores->inputs[1]).shape ||
        Meta(scores->inputs[0]).shape[1] <= 0 || reduction == "none" ||
        loss.attrs.Get<float>("label_smoothing") != 0) {
      return std::nullopt;
    }
    std::vector<std::string> inputs = scores->inputs;
    inputs.append_range(negatives->inputs);
    inputs.resize(4);
    inputs.append_range(std::span(loss.inputs).subspan(2));
    const std::string& name = loss.outputs[0];
    return StandIn(loss, "in_batch_softmax", inputs,
                   {name, graph_->NewName(name + "@queries"), graph_->NewName(name + "@items")},
                   {{"mean", reduction == "mean"}});
  }

  std::optional<OpDesc> TileProducts(const OpDesc& sum) const {
    const OpDesc* product = Source(&sum, 0, "mul");
    if (product == nullptr || sum.attrs.Find("axis") == nullptr) return std::nullopt;
    const VarMeta& x = Meta(product->inputs[0]);
    const VarMeta& y = Meta(product->inputs[1]);
    const auto& axes = sum.attrs.Get<std::vector<int64_t>>("axis");
    const auto is_inner_and_full = [&](int64_t given) {
      const int axis = x.shape.Axis(given);
      return axis > 0 && x.shape[axis] != kUnknown && x.shape[axis] == y.shape[axis];
    };
    if (x.shape.rank() != y.shape.rank() || x.lod.depth() + y.lod.depth() > 0 || axes.empty() ||
        !std::ranges::all_of(axes, is_inner_and_full)) {
      return std::nullopt;
    }
    return StandIn(*product, "sum_of_products", product->inputs, sum.outputs, sum.attrs);
  }

  const TilingOptions* options_;
  Graph* graph_;
  StateChanges changes_;
};

}  // namespace

void TileOperators(const TilingOptions& options, Graph& graph) { Tiler(options, graph).Run(); }

}  // namespace hedgerow
