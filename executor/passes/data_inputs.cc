#include "executor/passes/data_inputs.h"

#include <algorithm>
#include <map>
#include <set>

#include "data/formats/criteo.h"
#include "framework/operator.h"

namespace hedgerow {
namespace {

// Feeds may hold any number of keys in a field.
InputsMeta FeedableInputs(const std::string& name, int64_t numbers, int64_t fields) {
  InputsMeta meta;
  meta.name = name;
  meta.dense = {.shape = {kUnknown, numbers}};
  meta.sparse = {.shape = {kUnknown}, .dtype = DataType::kInt64};
  meta.sparse.lod.Push({.offsets = nullptr, .fixed_length = fields});
  meta.sparse.lod.Push({});
  meta.values = {.shape = {kUnknown, 1}, .lod = meta.sparse.lod};
  return meta;
}

BatchMeta FeedableBatch(const DataDesc& binding, const Graph& graph) {
  BatchMeta meta;
  static_cast<InputsMeta&>(meta) = FeedableInputs("", criteo::kCounts, criteo::kIds);
  const bool is_declared = graph.Has(binding.label) && graph.Var(binding.label).has_shape;
  meta.label = is_declared ? graph.Var(binding.label).meta : VarMeta{.shape = {kUnknown, 1}};
  for (const GroupDesc& group : binding.groups)
    meta.groups.push_back(FeedableInputs(group.name, 1, 1));
  return meta;
}

InputsMeta MetaOfGroup(const BatchMeta& meta, const GroupDesc& group, const DataDesc& binding) {
  const auto found = std::ranges::find(meta.groups, group.name, &InputsMeta::name);
  if (found == meta.groups.end() && group.fills_itself()) return FeedableInputs(group.name, 0, 0);
  Require(found != meta.groups.end(), binding.location, ": `data`: no column is in the group ",
          Quoted{group.name}, "; name some with --group=", group.name, "=COLS");
  return *found;
}

std::set<std::string> AllOnes(const std::optional<BatchMeta>& data, const DataDesc& binding,
                              const Program& program) {
  std::set<std::string> ones;
  if (!data || !data->weighted) ones.insert(binding.weight);
  if (!data || !data->valued) ones.insert(binding.values);
  for (const GroupDesc& group : binding.groups) {
    if (!data || !MetaOfGroup(*data, group, binding).valued) ones.insert(group.values);
  }
  for (const VarDesc& var : program.vars) {
    if (!data) ones.erase(var.name);
  }
  ones.erase("");
  return ones;
}

// The variables that something other than an operator's input names, and those whose gradients are
// named at all.
std::set<std::string> NamedResults(const Program& program,
                                   const std::vector<std::string>& fetches) {
  std::set<std::string> names(fetches.begin(), fetches.end());
  for (const VarDesc& var : program.vars) names.insert(var.name);
  if (program.train) names.insert(program.train->loss);
  if (program.predict) names.insert(program.predict->output);
  std::vector<std::string> all(names.begin(), names.end());
  for (const OpDesc& op : program.ops) {
    all.append_range(op.inputs);
    all.append_range(op.outputs);
  }
  for (const std::string& name : all) {
    if (const std::optional<std::string> base = GradientBase(name)) names.insert(*base);
  }
  return names;
}

// Follows the variables that have a row for each id. Only these are known to have a shape that a
// product with values leaves as it is.
class RowsOfKeys {
 public:
  explicit RowsOfKeys(const DataDesc& binding) : values_of_{{binding.sparse, binding.values}} {
    for (const GroupDesc& group : binding.groups) values_of_[group.sparse] = group.values;
  }

  void Follow(const OpDesc& op) {
    if (op.inputs.empty()) return;
    if (HasTrait(op, OpTrait::kLooksUpIds)) {
      const auto ids = std::ranges::find_if(
          op.inputs, [&](const std::string& name) { return values_of_.contains(name); });
      for (const std::string& output : op.outputs)
        rows_[output] = ids == op.inputs.end() ? std::nullopt : std::optional(values_of_[*ids]);
    } else if (HasTrait(op, OpTrait::kSplitsInput) && rows_.contains(op.inputs[0]) &&
               !SplitsRows(op)) {
      for (const std::string& output : op.outputs) rows_[output] = rows_.at(op.inputs[0]);
    }
  }

  bool GoWith(const std::string& rows, const std::string& values) const {
    const auto found = rows_.find(rows);
    return found != rows_.end() && found->second.value_or(values) == values;
  }

 private:
  static bool SplitsRows(const OpDesc& op) {
    const int64_t* axis = std::get_if<int64_t>(op.attrs.Find("axis"));
    return axis != nullptr && *axis != 1 && *axis != -1;
  }

  // By the ids that `data` fills.
  std::map<std::string, std::string> values_of_;
  // With the values of their ids, unless the program has made those ids itself.
  std::map<std::string, std::optional<std::string>> rows_;
};

}  // namespace

void DeclareColumns(const DataDesc& binding, const std::optional<BatchMeta>& data, Graph& graph) {
  const BatchMeta metas = data ? *data : FeedableBatch(binding, graph);
  const auto declare = [&](const std::string& name, const VarMeta& meta) {
    if (name.empty()) return;
    if (!graph.Has(name)) {
      return graph.Declare({.name = name, .meta = meta, .location = binding.location}, Role::kFeed);
    }
    GraphVar& var = graph.Var(name);
    Require(var.role == Role::kFeed, var.Context(),
            ": `data` fills it, so it cannot be a parameter or a table");
    if (!data && var.has_shape) return;
    const bool fits =
        !var.has_shape || (Compatible(var.meta.shape, meta.shape) && var.meta.dtype == meta.dtype);
    Require(fits && (var.meta.lod.depth() == 0 || var.meta.lod.depth() == meta.lod.depth()),
            var.Context(), ": `data` fills it with ", meta.dtype, " of shape ", meta.shape,
            " and lod_level ", meta.lod.depth(), "; declare that, or leave it undeclared",
            name == binding.label ? ", or name a column for each task with --label" : "");
    var.meta = meta;
  };
  const auto declare_inputs = [&](const auto& names, const InputsMeta& meta) {
    declare(names.dense, meta.dense);
    declare(names.sparse, meta.sparse);
    declare(names.values, meta.values);
  };
  declare(binding.label, metas.label);
  declare(binding.weight, metas.label);
  declare_inputs(binding, metas);
  for (const GroupDesc& group : binding.groups)
    declare_inputs(group, MetaOfGroup(metas, group, binding));
}

void DropOnes(const std::optional<BatchMeta>& data, const std::vector<std::string>& fetches,
              Program& program) {
  if (!program.data) return;
  const std::set<std::string> ones = AllOnes(data, *program.data, program);
  if (ones.empty()) return;
  const std::set<std::string> named = NamedResults(program, fetches);
  std::map<std::string, std::string> same_as;
  RowsOfKeys rows_of_keys(*program.data);
  std::vector<OpDesc> kept;
  for (OpDesc& op : program.ops) {
    const OpMaker& maker = MakerOf(op);
    for (size_t i = 0; i < op.inputs.size() && !maker.inputs().empty(); ++i) {
      std::string& input = op.inputs[i];
      if (const auto other = same_as.find(input); other != same_as.end()) input = other->second;
      if (ones.contains(input) && maker.input(i).optional &&
          maker.input(i).name.starts_with("Weight"))
        input.clear();
    }
    const auto scales_by_ones = [&](size_t rows) {
      const std::string& values = op.inputs[1 - rows];
      return ones.contains(values) && values != program.data->weight &&
             rows_of_keys.GoWith(op.inputs[rows], values);
    };
    if (op.type == "mul" && op.inputs.size() == 2 && op.outputs.size() == 1 &&
        !named.contains(op.outputs[0]) && (scales_by_ones(0) || scales_by_ones(1))) {
      same_as[op.outputs[0]] = op.inputs[scales_by_ones(0) ? 0 : 1];
      continue;
    }
    rows_of_keys.Follow(op);
    kept.push_back(std::move(op));
  }
  program.ops = std::move(kept);
}

std::string SourceFeed(const Graph& graph, std::string name) {
  while (const OpDesc* op = graph.Producer(name)) {
    const OpMaker& maker = MakerOf(*op);
    if (op->inputs.empty() || !(maker.internal() || maker.output(0).view)) return "";
    name = op->inputs[0];
  }
  return name;
}

}  // namespace hedgerow
