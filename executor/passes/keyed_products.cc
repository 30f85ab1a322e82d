#include "executor/passes/keyed_products.h"

#include <optional>
#include <set>

#include "executor/passes/layer_product.h"

namespace hedgerow {
namespace {

// With less than these, adding up the terms costs about as much as sharing them saves.
constexpr int64_t kFewestFields = 4;
constexpr int64_t kLeastFieldWidth = 8;
constexpr int64_t kFewestOutputs = 32;

bool IsWideEnough(const Graph& graph, const std::string& matrix) {
  return graph.Var(matrix).meta.shape[1] >= kFewestOutputs;
}

class KeyedFinder {
 public:
  KeyedFinder(const std::vector<std::string>& fetches, const Graph& graph)
      : graph_(&graph), fetches_(fetches.begin(), fetches.end()) {
    for (const OpDesc& op : graph.ops()) {
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        if (!MakerOf(op).input(i).shape_only) readers_.emplace(op.inputs[i], &op);
      }
    }
  }

  KeyedInputs Run() const {
    std::map<std::string, Found> found;
    std::map<std::string, std::string> input_of_gradient;
    for (const OpDesc& op : graph_->ops()) {
      if (IsMatmul(op, true, false)) input_of_gradient[op.inputs[1]] = op.inputs[0];
      if (!IsLayerProduct(op) || found.contains(op.inputs[0])) continue;
      if (std::optional<Found> one = Find(op.inputs[0])) found[op.inputs[0]] = *one;
    }
    for (const OpDesc& op : graph_->ops()) {
      if (!IsMatmul(op, false, true)) continue;
      const auto input = found.find(input_of_gradient[op.inputs[0]]);
      if (input != found.end()) NoteIfSummed(op.outputs[0], input->second);
    }
    KeyedInputs inputs;
    for (const auto& [name, one] : found) inputs[name] = one.input;
    return inputs;
  }

 private:
  struct Found {
    KeyedInput input;
    const OpDesc* pool = nullptr;
    // Null if the fields are all of the matrix. Otherwise they are its input `part`.
    const OpDesc* concat = nullptr;
    size_t part = 0;
  };

  // How far a gradient has gone back towards the table.
  enum class Stage : uint8_t { kMatrix, kFields, kRows };
  using Front = std::vector<std::pair<std::string, Stage>>;

  const Shape& ShapeOf(const std::string& name) const { return graph_->Var(name).meta.shape; }

  bool IsAlongColumns(const OpDesc& op) const {
    const Shape& shape = ShapeOf(op.inputs.back());
    return shape.rank() == 2 && shape.Axis(op.attrs.Get<int64_t>("axis")) == 1;
  }

  std::optional<Found> Find(const std::string& matrix) const {
    const OpDesc* concat = Writer(*graph_, matrix, "concat");
    if (concat == nullptr) return FindFields(matrix);
    if (!IsAlongColumns(*concat) || ShapeOf(matrix)[1] == kUnknown) return std::nullopt;
    int64_t first = 0;
    for (size_t i = 0; i < concat->inputs.size(); first += ShapeOf(concat->inputs[i++])[1]) {
      std::optional<Found> found = FindFields(concat->inputs[i]);
      if (!found || 2 * ShapeOf(concat->inputs[i])[1] < ShapeOf(matrix)[1]) continue;
      found->input.first = first;
      found->concat = concat;
      found->part = i;
      return found;
    }
    return std::nullopt;
  }

  // Looks back for flatten(sequence_stack(sequence_pool(the rows of a table, or some columns))).
  std::optional<Found> FindFields(const std::string& matrix) const {
    const auto before = [&](const OpDesc* op, std::string_view type) {
      return op != nullptr ? Writer(*graph_, op->inputs[0], type) : nullptr;
    };
    const OpDesc* stack = before(Writer(*graph_, matrix, "flatten"), "sequence_stack");
    const OpDesc* pool = before(stack, "sequence_pool");
    const OpDesc* split = before(pool, "split");
    const OpDesc* lookup = before(split != nullptr ? split : pool, "lookup_sparse_table");
    if (lookup == nullptr || ShapeOf(lookup->outputs[0]).rank() != 2) return std::nullopt;
    const int64_t level = pool->attrs.Get<int64_t>("level");
    if (level != -1 && level != graph_->Var(pool->inputs[0]).meta.lod.depth() - 1) return {};
    const Shape& shape = ShapeOf(stack->outputs[0]);
    const KeyedInput input{lookup->inputs[1], ValuesOf(*pool, 1), 0, shape[1], shape[2]};
    if (input.fields < kFewestFields || input.width < kLeastFieldWidth ||
        ShapeOf(matrix)[1] != input.fields * input.width) {
      return std::nullopt;
    }
    return Found{input, pool};
  }

  static std::string ValuesOf(const OpDesc& op, size_t i) {
    return i < op.inputs.size() ? op.inputs[i] : "";
  }

  // Follows a gradient through all its readers, each of which must treat equal bags alike.
  void NoteIfSummed(const std::string& gradient, Found& found) const {
    bool all_columns = false;
    Front front = {{gradient, found.concat != nullptr ? Stage::kMatrix : Stage::kFields}};
    std::set<Front::value_type> seen;
    while (!front.empty()) {
      const auto [name, stage] = front.back();
      front.pop_back();
      if (name.empty() || !seen.emplace(name, stage).second) continue;
      if (fetches_.contains(name)) return;
      for (auto [reader, end] = readers_.equal_range(name); reader != end; ++reader) {
        const OpDesc& op = *reader->second;
        if (!Follow(op, name, stage, found, front)) return;
        if (op.type == "concat_grad") {
          all_columns |= std::ranges::count(op.outputs, "") + 1 != std::ssize(op.outputs) ||
                         front.back().first.empty();
        }
      }
    }
    found.input.summed_gradients[gradient] = all_columns;
  }

  bool Follow(const OpDesc& op, const std::string& name, Stage stage, const Found& found,
              Front& front) const {
    if (op.type == "sum" || op.type == "reshape_like" ||
        (op.type == "concat" && stage == Stage::kRows && IsAlongColumns(op))) {
      front.emplace_back(op.outputs[0], stage);
      return true;
    }
    if (stage == Stage::kMatrix) {
      if (op.type != "concat_grad" || !IsAlongColumns(op) ||
          !std::ranges::equal(std::span(op.inputs).subspan(1), found.concat->inputs)) {
        return false;
      }
      front.emplace_back(found.part < op.outputs.size() ? op.outputs[found.part] : "",
                         Stage::kFields);
      return true;
    }
    if (stage == Stage::kRows) {
      return op.type == "lookup_sparse_table_grad" && op.inputs[1] == found.input.ids;
    }
    if (op.type != "sequence_pool_grad" || op.inputs[0] != found.pool->inputs[0] ||
        op.inputs[1] != name || ValuesOf(op, 2) != found.input.values ||
        (op.outputs.size() > 1 && !op.outputs[1].empty())) {
      return false;
    }
    front.emplace_back(op.outputs[0], Stage::kRows);
    return true;
  }

  const Graph* graph_;
  std::set<std::string> fetches_;
  std::multimap<std::string, const OpDesc*> readers_;
};

class KeyedRewriter {
 public:
  KeyedRewriter(const KeyedInputs& inputs, Graph& graph) : inputs_(&inputs), graph_(&graph) {}

  void Run() {
    std::vector<OpDesc> ops = graph_->TakeOps();
    for (size_t i = 0; i < ops.size(); ++i) {
      const OpDesc& op = ops[i];
      if (IsLayerProduct(op) && inputs_->contains(op.inputs[0]) &&
          IsWideEnough(*graph_, op.inputs[1])) {
        graph_->Add(WithGroups(op, "keyed_fc", GroupsFor(op), FieldsOf(op.inputs[0])));
      } else if (i + 1 < ops.size() && AddGradients(op, ops[i + 1])) {
        ++i;
      } else {
        graph_->Add(op);
      }
    }
  }

 private:
  // A product's gradient for its input comes just before that for its weights.
  bool AddGradients(const OpDesc& for_input, const OpDesc& for_weights) {
    if (!IsMatmul(for_input, false, true) || !IsMatmul(for_weights, true, false) ||
        for_input.inputs[0] != for_weights.inputs[1]) {
      return false;
    }
    const std::string& x = for_weights.inputs[0];
    const std::string& w = for_input.inputs[1];
    if (!groups_.contains(x) || !IsWideEnough(*graph_, w) ||
        graph_->Var(w).meta.shape[0] != graph_->Var(x).meta.shape[1]) {
      return false;
    }
    const auto& summed = inputs_->at(x).summed_gradients;
    const auto gradient = summed.find(for_input.outputs[0]);
    if (gradient == summed.end()) return false;
    Attributes attrs = FieldsOf(x);
    attrs.Set("all_columns", gradient->second);
    graph_->Add(StandIn(for_weights, "keyed_fc_grad", {x, w, groups_.at(x), for_input.inputs[0]},
                        {for_weights.outputs[0], for_input.outputs[0]}, attrs));
    return true;
  }

  Attributes FieldsOf(const std::string& x) const {
    return {{"first", inputs_->at(x).first}, {"width", inputs_->at(x).width}};
  }

  std::string GroupsFor(const OpDesc& product) {
    std::string& groups = groups_[product.inputs[0]];
    if (!groups.empty()) return groups;
    const KeyedInput& input = inputs_->at(product.inputs[0]);
    groups = graph_->NewName(input.ids + "@groups");
    graph_->Add(StandIn(product, "group_fields", {input.ids, input.values}, {groups},
                        {{"fields", input.fields}}));
    return groups;
  }

  const KeyedInputs* inputs_;
  Graph* graph_;
  std::map<std::string, std::string> groups_;
};

}  // namespace

KeyedInputs FindKeyedInputs(const std::vector<std::string>& fetches, const Graph& graph) {
  return KeyedFinder(fetches, graph).Run();
}

void UseKeyedProducts(const KeyedInputs& inputs, Graph& graph) {
  if (!inputs.empty()) KeyedRewriter(inputs, graph).Run();
}

}  // namespace hedgerow
