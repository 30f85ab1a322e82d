#include "jobs/scoring/column_lookups.h"

#include "data/schema/entries.h"
#include "executor/passes/data_inputs.h"

namespace hedgerow {
namespace {

// In the order of a batch's fields.
std::vector<UnseenColumn> FieldsOf(const proto::DataSchema& schema, const std::string& group) {
  std::vector<UnseenColumn> fields;
  for (const SchemaColumn& column : schema.column()) {
    if (IsKeyColumn(column) && column.group() == group)
      fields.push_back({column.name(), column.cross_size() > 0});
  }
  return fields;
}

ColumnLookups::Feed LookupsOf(const Plan& plan, const std::string& name) {
  const Graph& graph = plan.graph;
  ColumnLookups::Feed feed{name};
  std::vector<const OpDesc*> finders;
  for (const OpDesc& op : graph.ops()) {
    const bool finds = HasTrait(op, OpTrait::kFindsKeys);
    const bool pulls = HasTrait(op, OpTrait::kPullsRows);
    const bool reads_table = pulls || (HasTrait(op, OpTrait::kLooksUpIds) &&
                                       graph.Var(op.inputs[0]).meta.kind == VarKind::kTable);
    if (!(finds || reads_table) || SourceFeed(graph, op.inputs[finds ? 0 : 1]) != name) continue;
    if (!feed.padding) feed.padding = op.attrs.GetOptional<uint64_t>("padding_idx");
    if (finds) finders.push_back(&op);
    if (reads_table) feed.tables.push_back(op.inputs[0]);
    if (pulls) feed.pulled.push_back(op.outputs[0]);
  }
  // A buffer of the memory plan may serve another variable by the end of the step.
  if (!plan.gpus && plan.cluster->alone() && !feed.padding && finders.size() == 1 &&
      feed.pulled.size() == feed.tables.size() &&
      !plan.memory.buffer_of.contains(finders[0]->outputs[1])) {
    feed.index = finders[0]->outputs[1];
  } else {
    feed.pulled.clear();
  }
  return feed;
}

}  // namespace

ColumnLookups::ColumnLookups(const Plan& plan, const DataDesc& binding,
                             const proto::DataSchema& schema) {
  const auto add = [&](const std::string& group, const std::string& sparse) {
    if (!plan.feeds.contains(sparse)) return;
    const std::vector<UnseenColumn> fields = FieldsOf(schema, group);
    Feed feed = LookupsOf(plan, sparse);
    if (fields.empty() || feed.tables.empty()) return;
    feed.first_column = columns.size();
    feed.fields = fields.size();
    feeds.push_back(std::move(feed));
    columns.append_range(fields);
  };
  add("", binding.sparse);
  for (const GroupDesc& group : binding.groups) add(group.name, group.sparse);
}

}  // namespace hedgerow
