#include "jobs/scoring/scorer.h"

#include <algorithm>
#include <set>

#include "data/column_index.h"
#include "framework/profile/profile.h"
#include "jobs/metrics/prediction.h"

namespace hedgerow {

Scorer::Scorer(const Program& program, const proto::DataSchema& schema, CompileOptions options) {
  options.scoring = true;
  options.data = MetaOf(schema);
  std::vector<ScoringPlan::Output> outputs;
  outputs.reserve(options.fetches.size());
  for (const std::string& name : options.fetches)
    outputs.push_back({name, StrCat("--fetch: ", Quoted{name})});
  if (outputs.empty()) {
    const PredictDesc& block = PredictBlock(program);
    outputs.push_back({block.output, OutputContext(block)});
    // Building the graph without fetches blames a wrong output on the block that names it.
    BuildGraph(program, options);
  }
  scoring_ = ScoringPlan(program, schema, std::move(options), std::move(outputs));
}

void Scorer::IgnoreUnusedColumns(proto::DataSchema& schema) const {
  using Column = proto::DataSchema::Column;
  const bool takes_others = std::ranges::contains(schema.column(), kOtherSources, &Column::source);
  // Ignoring a column is unsafe if "all other columns" would then take it, or if columns are known
  // only by their place in the file.
  if (scoring_.binding.groups.empty() || takes_others || schema.file_column().empty()) return;
  const auto is_read = [&](const auto& names) {
    return plan().feeds.contains(names.dense) || plan().feeds.contains(names.sparse) ||
           plan().feeds.contains(names.values);
  };
  std::set<std::string> used_groups;
  if (is_read(scoring_.binding)) used_groups.insert("");
  for (const GroupDesc& group : scoring_.binding.groups) {
    if (is_read(group)) used_groups.insert(group.name);
  }
  std::set<std::string> crossed;
  for (const Column& column : schema.column()) {
    if (!used_groups.contains(column.group())) continue;
    crossed.insert(column.cross().begin(), column.cross().end());
  }
  for (Column& column : *schema.mutable_column()) {
    const Column::Role role = column.role();
    const bool is_input = role == Column::NUMBER || role == Column::TEXT || role == Column::ID;
    if (is_input && !used_groups.contains(column.group()) && !crossed.contains(column.name())) {
      column.set_role(Column::IGNORE);
    }
  }
}

Unseen Scorer::Score(
    Model& model, const Dataset& source,
    FunctionRef<void(const Batch&, std::span<const LoDTensor* const>)> take) const {
  const TimedPass timed(PassKind::kPrediction);
  ScoringContext context(scoring_, model);
  context.Score(source, Purpose::kPredicting, take);
  return context.unseen();
}

void Scorer::Predict(Model& model, const Dataset& source,
                     FunctionRef<void(std::span<const float>, int64_t)> take) const {
  Score(model, source, [&](const Batch& batch, std::span<const LoDTensor* const> values) {
    const LoDTensor& first = *values.front();
    take({first.data(), static_cast<size_t>(first.size())}, first.size() / batch.examples);
  });
}

}  // namespace hedgerow
