#include "hedgerow/model_state.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "data/features/schema_check.h"
#include "data/file_checks.h"
#include "data/schema/entries.h"
#include "executor/passes/placement.h"
#include "framework/checkpoint/model_writer.h"
#include "framework/update/lazy_rows.h"
#include "jobs/editing/rows.h"
#include "jobs/editing/variables.h"
#include "jobs/export/compaction.h"
#include "jobs/logs/trained_files.h"
#include "jobs/setup/data_setup.h"
#include "jobs/setup/model_settings.h"
#include "jobs/setup/model_setup.h"
#include "jobs/setup/warm_start.h"
#include "jobs/training/trainer.h"

namespace hedgerow::api {
namespace {

ColumnFlags ColumnFlagsOf(const Schema& schema) {
  ColumnFlags flags{.label = schema.label,
                    .weight = schema.weight,
                    .time = schema.time,
                    .ignore = schema.ignore,
                    .dense = schema.dense,
                    .standardise = schema.standardise,
                    .id = schema.id,
                    .list = schema.list,
                    .buckets = schema.buckets,
                    .hour = schema.hour,
                    .weekday = schema.weekday,
                    .categorical = schema.categorical,
                    .crosses = schema.cross,
                    .positive = schema.positive,
                    .positive_from = schema.positive_from,
                    .negative_rate = schema.negative_rate};
  for (const auto& [name, columns] : schema.group) flags.groups.push_back({name, columns});
  return flags;
}

bool HasStateOf(const Plan& plan, const hedgerow::Model& model) {
  return std::ranges::all_of(plan.graph.vars(), [&](const auto& entry) {
    return entry.second.role != Role::kState || model.scope().variables().contains(entry.first);
  });
}

bool UsesAllOf(const Plan& plan, const hedgerow::Model& model) {
  return std::ranges::all_of(model.scope().variables(), [&](const auto& entry) {
    return plan.graph.vars().contains(entry.first);
  });
}

std::unique_ptr<hedgerow::Model> LoadForPlan(const Plan& plan, const SavedModel& saved,
                                             SavedModel::Parts parts) {
  auto model = std::make_unique<hedgerow::Model>(plan.graph, saved.run().seed);
  saved.LoadInto(model->scope(), parts);
  model->run() = saved.run();
  return model;
}

TableRows CopyRows(Scope& scope, const std::string& name) {
  Variable& variable = scope.Get(ChooseVariable(scope, name));
  if (variable.is_parameter()) SettleDecay(variable.parameter());
  TableRows rows{.weights = {RowCount(variable), RowWidth(variable)}};
  std::vector<float>& values = rows.weights.values;
  rows.keys.reserve(rows.weights.rows);
  values.reserve(rows.weights.rows * rows.weights.width);
  ForEachRow(variable, [&](uint64_t key, std::span<const float> weights) {
    rows.keys.push_back(key);
    values.insert(values.end(), weights.begin(), weights.end());
  });
  return rows;
}

}  // namespace

ModelState::ModelState(const hedgerow::Program& program, ModelOptions options)
    : program_(&program), options_(std::move(options)) {
  SetProgram(program, manifest_);
}

ModelState::ModelState(const hedgerow::Program& program, SavedModel saved)
    : ModelState(program, ModelOptions()) {
  const proto::Manifest& before = saved_.emplace(std::move(saved)).manifest();
  KeepSparsity(before, compile_);
  *manifest_.mutable_schema() = before.schema();
  manifest_.clear_settings();
  KeepHistory(before, manifest_);
  if (before.has_position()) GiveUpRun(manifest_);
  SetProgram(program, manifest_);
  origin_ = before.id();
  readers_ = checkpoint::ReadersOfModel(LocalFileSystem(), saved_->path());
}

const proto::Manifest& ModelState::manifest() const {
  Require(!is_new(), "the model has not been trained");
  return manifest_;
}

std::shared_ptr<hedgerow::Model> ModelState::WeightsFor(const Plan& plan) {
  Require(!is_new(), "the model has not been trained");
  if (!saved_) return trained_;
  const std::lock_guard lock(loading_);
  for (const std::shared_ptr<hedgerow::Model>& model : loaded_) {
    if (HasStateOf(plan, *model)) return model;
  }
  std::erase_if(loaded_, [&](const auto& model) { return UsesAllOf(plan, *model); });
  return loaded_.emplace_back(LoadForPlan(plan, *saved_, SavedModel::Parts::kWeights));
}

void ModelState::Save(const std::string& folder, const SaveOptions& options) {
  const proto::Manifest& current = manifest();
  Require(!folder.empty(), "the model's folder has no name");
  if (options.keep) RequireSetting("keep", *options.keep, 1, INT32_MAX);
  ModelWriter writer(LocalFileSystem(), folder,
                     {.keep = options.keep, .overwrite = options.overwrite, .readers = readers_});
  if (origin_) writer.DeriveFrom(*origin_);
  const bool replaces_origin = origin_ && writer.HasHead(*origin_);
  uint64_t id = 0;
  if (saved_) {
    Scope scope;
    saved_->CreateVariables(scope);
    saved_->LoadInto(scope, SavedModel::Parts::kAll);
    proto::Manifest copy = saved_->manifest();
    SetProgram(*program_, copy);
    id = writer.Save(std::move(copy), saved_->run(), scope).id;
  } else {
    id = writer.Save(current, trained_->run(), trained_->scope()).id;
  }
  // A copy saved elsewhere leaves the right to the folder that the model came from.
  if (replaces_origin || !origin_) origin_ = id;
}

TableRows ModelState::ReadRows(const std::string& name) {
  Require(!is_new(), "the model has not been trained");
  if (!saved_) return CopyRows(trained_->scope(), name);
  Scope scope;
  saved_->CreateVariables(scope);
  const std::string chosen = ChooseVariable(scope, name);
  saved_->LoadVariable(chosen, scope.Get(chosen), /*keep_extra_state=*/true);
  return CopyRows(scope, chosen);
}

std::vector<std::string> ModelState::Labels() const {
  if (is_new() && !options_.schema.label.empty()) return options_.schema.label;
  proto::DataSchema schema =
      is_new() ? GivenSchema(options_.schema.file, program_) : manifest_.schema();
  if (is_new() && !options_.warm_start.empty() &&
      EntriesWithRole(schema, SchemaColumn::LABEL).empty()) {
    schema = SavedModel(LocalFileSystem(), options_.warm_start).manifest().schema();
  }
  std::vector<std::string> labels;
  for (const proto::DataSchema::Column& column : schema.column()) {
    if (column.role() == proto::DataSchema::Column::LABEL) labels.push_back(SourceOf(column));
  }
  return labels;
}

proto::DataSchema ModelState::SettleSchema(const Dataset& source, const SavedModel* warm_start,
                                           double holdout) const {
  const SchemaRequest request{*source.file_system,
                              source.files,
                              source.options,
                              NeedsOf(*program_),
                              GivenSchema(options_.schema.file, program_),
                              ColumnFlagsOf(options_.schema)};
  return SchemaOfNewModel(request, warm_start != nullptr ? &warm_start->manifest() : nullptr,
                          holdout, source.stop);
}

std::unique_ptr<hedgerow::Model> ModelState::Start(const Plan& plan, const SavedModel* warm_start,
                                                   const FileOptions& notes) const {
  if (saved_) return LoadForPlan(plan, *saved_, SavedModel::Parts::kAll);
  auto model = std::make_unique<hedgerow::Model>(plan.graph,
                                                 options_.seed != 0 ? options_.seed : DrawSeed());
  if (warm_start == nullptr) return model;
  const WarmStartReport report = WarmStart(*warm_start, *model);
  if (!report.initialised.empty() || !report.ignored.empty()) {
    const auto list = [](const auto& names) {
      return names.empty() ? "nothing" : Join(names, ", ");
    };
    notes.Note(StrCat("Warm start loaded ", list(report.loaded), "; initialised ",
                      list(report.initialised), "; ignored ", list(report.ignored)));
  }
  return model;
}

TrainResult ModelState::Train(Call& call, const TrainOptions& options) {
  RequireSetting("epochs", options.epochs, 1, INT32_MAX);
  RequireSetting("shuffle_buffer", options.shuffle_buffer.value_or(0), 0, kMostExamples);
  const double share = options.holdout.value_or(0);
  Require(share >= 0 && share < 1, "holdout is ", share, ", but must be from 0 to below 1");
  if (saved_) RequireNoOpenDay(saved_->manifest(), saved_->path());
  Require(!saved_ || !saved_->manifest().serving(),
          "a serving export lacks the state to train on; `warm_start` takes its weights");

  proto::Manifest next = manifest_;
  bool has_counts = !is_new();
  std::optional<SavedModel> warm_start;
  if (is_new() && !options_.warm_start.empty()) {
    warm_start.emplace(LocalFileSystem(), options_.warm_start);
    compile_.densities = DensitiesOf(warm_start->manifest());
    RequireNoOpenDay(warm_start->manifest(), options_.warm_start);
    InheritHistory(warm_start->manifest(), /*in_place=*/false, next);
    ForgetOverrides(next);
    SetProgram(*program_, next);
    has_counts = CountsLabels(warm_start->manifest().program());
    origin_ = warm_start->manifest().id();
    readers_ &= checkpoint::ReadersOfModel(LocalFileSystem(), options_.warm_start);
  }
  Choose({options.holdout, call.batch_size(), options.shuffle_buffer}, next);
  const SavedModel* donor = warm_start ? &*warm_start : nullptr;
  Dataset source = call.Open(manifest_.schema());
  RequireNoTestSet(source.files);
  if (source.schema.column().empty()) {
    source.schema = SettleSchema(source, donor, next.settings().holdout());
  }
  call.ThrowIfCancelled();
  ApplySettings(next.settings(), *program_, source);
  RequireHeldOut(source, next);
  const Course course{
      .epochs = options.epochs,
      .end_day = options.end_day,
      .repeats_all = has_counts && CountsLabels(next.program()) && RepeatsAll(source, next)};
  RememberData(DescribeData(source, next.program()), next);
  *next.mutable_schema() = source.schema;

  CompileOptions compile = compile_;
  if (call.place() || AsksForGpu(*program_)) compile.place = call.place();
  const Trainer trainer(*program_, source.schema, compile);
  std::unique_ptr<hedgerow::Model> started =
      trained_ ? nullptr : Start(trainer.plan(), donor, source.options);
  hedgerow::Model& model = trained_ ? *trained_ : *started;
  // Not before the first step, so that data which is refused at once leaves no trace.
  bool has_adopted = false;
  const auto adopt = [&](const TrainProgress& /*progress*/) {
    if (std::exchange(has_adopted, true)) return;
    manifest_ = std::move(next);
    readers_ &= ReadersOf(source);
    if (!started) return;
    trained_ = std::move(started);
    loaded_.clear();
    saved_.reset();
  };

  const auto begin = std::chrono::steady_clock::now();
  const TrainProgress progress = trainer.Train(model, source, course, adopt);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - begin;
  if (progress.finished) adopt(progress);
  return {progress.examples, seconds.count(), model.keys(), progress.loss, model.run().seed};
}

}  // namespace hedgerow::api
