#include "jobs/scoring/scorer.h"

#include <algorithm>
#include <set>

#include "data/column_index.h"
#include "executor/batch_gatherer.h"
#include "framework/base/error.h"
#include "framework/profile/profile.h"
#include "jobs/metrics/prediction.h"
#include "kernels/cpu/reduce.h"

namespace hedgerow {
namespace {

// As many keys as examples need not be one for each.
void RequireRowsInStep(const Lod& lod, const std::string& context, std::vector<int64_t>& scratch) {
  if (lod.depth() == 0) return;
  const std::span<const int64_t> offsets = lod.RowOffsets(0, scratch);
  for (int64_t i = 1; i < std::ssize(offsets); ++i) {
    Require(offsets[i] == i, context, " has ", offsets[i] - offsets[i - 1],
            " rows for one example, but must have one; pool them with `sequence_pool`");
  }
}

}  // namespace

Scorer::Scorer(const Program& program, const proto::DataSchema& schema, CompileOptions options)
    : binding_(program.data.value_or(DataDesc())) {
  for (const std::string& name : options.fetches) {
    outputs_.push_back({name, StrCat("--fetch: ", Quoted{name})});
  }
  if (outputs_.empty()) {
    const PredictDesc& block = PredictBlock(program);
    outputs_.push_back({block.output, OutputContext(block)});
  }
  options.scoring = true;
  options.data = MetaOf(schema);
  // Lets a wrong output be refused as the block's, and not as a fetch.
  if (options.fetches.empty()) BuildGraph(program, options);
  options.fetches = NamesOf(outputs_);
  plan_ = Compile(program, options);
  RequireFedByData(program, plan_);
  for (const Output& output : outputs_) {
    const GraphVar& var = plan_.graph.Var(output.name);
    Require(var.role != Role::kState && var.meta.kind == VarKind::kTensor, output.context,
            " belongs to the model, and has no row for each example");
  }
}

void Scorer::IgnoreUnusedColumns(proto::DataSchema& schema) const {
  using Column = proto::DataSchema::Column;
  const bool takes_others = std::ranges::count(schema.column(), kOtherSources, &Column::source) > 0;
  // These would give what is left another meaning, or another place in the file.
  if (binding_.groups.empty() || takes_others || schema.file_column().empty()) return;
  const auto is_read = [&](const auto& names) {
    return plan_.feeds.contains(names.dense) || plan_.feeds.contains(names.sparse) ||
           plan_.feeds.contains(names.values);
  };
  std::set<std::string> used_groups;
  if (is_read(binding_)) used_groups.insert("");
  for (const GroupDesc& group : binding_.groups) {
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

void Scorer::Score(Model& model, const Dataset& source,
                   FunctionRef<void(const Batch&, std::span<const LoDTensor* const>)> take) const {
  const TimedPass timed_pass(PassKind::kPrediction);
  BatchRunner pass(plan_, model, binding_, source, Purpose::kPredicting);
  std::vector<const Variable*> variables;
  variables.reserve(outputs_.size());
  for (const Output& output : outputs_) variables.push_back(&pass.Fetch(output.name));
  BatchGatherer gathered(pass, NamesOf(outputs_));
  std::vector<int64_t> scratch;
  while (pass.Step()) {
    const Timed timed(Stage::kPrint);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const LoDTensor& value = variables[i]->tensor();
      RequireRowsInStep(value.lod(), outputs_[i].context, scratch);
      RequireRowForEach(value, pass.batch().examples, outputs_[i].context);
      if (value.dtype() == DataType::kFp32 && !cpu::AllFinite(value.data(), value.size())) {
        throw Error(outputs_[i].context + " is NaN or infinite");
      }
    }
    if (gathered.Gather()) take(gathered.batch(), gathered.values());
  }
}

void Scorer::Predict(Model& model, const Dataset& source,
                     FunctionRef<void(std::span<const float>, int64_t)> take) const {
  Score(model, source, [&](const Batch& batch, std::span<const LoDTensor* const> values) {
    const LoDTensor& first = *values.front();
    take({first.data(), static_cast<size_t>(first.size())}, first.size() / batch.examples);
  });
}

}  // namespace hedgerow
