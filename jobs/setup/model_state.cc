#include "jobs/setup/model_state.h"

#include <glog/logging.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "data/schema/entries.h"
#include "executor/program/program_io.h"
#include "executor/program/program_proto.h"
#include "executor/program/shipped_models.h"
#include "framework/profile/profile.h"
#include "framework/pruning/mask.h"
#include "jobs/export/compaction.h"
#include "jobs/export/dense_rounding.h"
#include "jobs/setup/data_setup.h"
#include "jobs/setup/model_settings.h"
#include "jobs/setup/pruning_notes.h"
#include "jobs/setup/warm_start.h"

namespace hedgerow::jobs {
namespace {

bool HasStateOf(const Plan& plan, const Model& model) {
  return std::ranges::all_of(plan.graph.vars(), [&](const auto& entry) {
    return entry.second.role != Role::kState || model.scope().variables().contains(entry.first);
  });
}

bool UsesAllOf(const Plan& plan, const Model& model) {
  return std::ranges::all_of(model.scope().variables(), [&](const auto& entry) {
    return plan.graph.vars().contains(entry.first);
  });
}

void ReportWarmStart(Job& job, const WarmStartReport& report) {
  for (const std::string& entry : report.loaded) job.Say("Warm start loaded " + entry);
  if (report.loaded.empty()) job.Warn("Warm start loaded nothing");
  for (const auto& [verb, entries] :
       {std::pair("initialised", &report.initialised), {"ignored", &report.ignored}}) {
    for (const std::string& entry : *entries) job.Warn(StrCat("Warm start ", verb, " ", entry));
    if (entries->empty()) job.Say(StrCat("Warm start ", verb, " nothing"));
  }
}

}  // namespace

Program ProgramChoice::Read(const Overrides& overrides) const {
  if (!read) return ReadProgram(LocalFileSystem(), FindProgramFile(name), overrides);
  if (overrides == read->overrides) return *read;
  return ProgramOf(read->plain ? *read->plain : ToProto(*read), read->file, overrides);
}

ModelState ModelState::Open(const std::string& folder, const Overrides& overrides, bool may_train) {
  ModelState state{.choice = {.name = folder, .set = overrides, .is_stored = true}};
  state.Take(SavedModel(LocalFileSystem(), folder));
  state.program =
      std::make_shared<Program>(SavedProgram(state.manifest, folder, overrides, may_train));
  if (!overrides.empty()) SetProgram(*state.program, state.manifest);
  return state;
}

std::string ModelState::Folder() const {
  const bool is_there =
      saved && LocalFileSystem().Stat(saved->path()).kind != FileInfo::Kind::kMissing;
  return is_there ? saved->path() : "";
}

std::string ModelState::Name() const {
  const std::string folder = Folder();
  return folder.empty() ? "the model" : folder;
}

void ModelState::Take(SavedModel model) {
  saved = std::make_shared<SavedModel>(std::move(model));
  weights.reset();
  side_tables.clear();
  manifest = saved->manifest();
  origin = last_save = manifest.id();
  is_unsaved = false;
  readers = checkpoint::ReadersOfModel(LocalFileSystem(), saved->path());
  densities = DensitiesOf(manifest);
  masked.clear();
  for (const proto::SavedParameter& parameter : manifest.parameter()) {
    if (parameter.has_pattern() ||
        std::ranges::contains(parameter.state(), kPruningMask, &proto::StateSlice::name)) {
      masked.push_back(parameter.name());
    }
  }
  cache = std::make_shared<ScoringCache>();
}

void ModelState::HandOver(const Job& job, const SavedModel* donor, ModelWriter* writer,
                          proto::Manifest& next) {
  const bool must_be_whole = (writer != nullptr || is_kept) && !next.has_open_day();
  if (!is_new()) {
    if (must_be_whole) RequireNoOpenDay(manifest, Name());
    KeepHistory(manifest, next);
  } else if (donor != nullptr) {
    origin = donor->manifest().id();
    const bool in_place = writer != nullptr && writer->HasHead(*origin);
    if (must_be_whole) RequireNoOpenDay(donor->manifest(), donor->path());
    InheritHistory(donor->manifest(), in_place, next);
    readers &= checkpoint::ReadersOfModel(LocalFileSystem(), donor->path());
    densities = DensitiesOf(donor->manifest());
  }
  if (writer == nullptr) return;
  if (last_save) writer->ContinueFrom(*last_save);
  if (origin) writer->DeriveFrom(*origin);
  writer->Restrict(readers);
  job.ranks().Together([&] { writer->RequireRoomFor(next); });
}

void ModelState::Start(Job& job, const Plan& plan, const SavedModel* donor) {
  const Timed timed(Stage::kLoad);
  side_tables = SideTables();
  cache = std::make_shared<ScoringCache>();
  if (saved) {
    const std::optional<uint64_t> seed =
        options.seed ? std::optional(job.ChooseSeed(options.seed)) : std::nullopt;
    weights = LoadModel(job, *saved, plan.graph, SavedModel::Parts::kAll, seed);
    WarnOfExpanded(job, saved->manifest(), plan.graph);
    WarnOfUnusedDensities(job, saved->manifest(), plan.graph);
    saved.reset();
  } else if (!weights) {
    const MissingParameter missing = job.Missing(MissingParameter::kRand);
    weights = std::make_shared<Model>(plan.graph, job.ChooseSeed(options.seed), job.ranks());
    if (donor == nullptr) return;
    ReportWarmStart(job, WarmStart(*donor, *weights, missing));
    WarnOfUnusedDensities(job, donor->manifest(), plan.graph);
  }
}

CompileOptions ModelState::Compiling(const Job& job, const Program* follow) const {
  CompileOptions compile = job.Compiling(follow);
  compile.densities = densities;
  compile.int8_parameters = Int8ParametersOf(manifest);
  if (follow != nullptr) compile.masked = masked;
  return compile;
}

SaveResult ModelState::SaveWith(ModelWriter& writer, SaveKind kind) {
  const Timed timed(Stage::kSave);
  SaveResult result = writer.Save(manifest, weights->run(), weights->scope(), kind, SideTables());
  last_save = result.id;
  VLOG(1) << "Saved " << result.bytes << " bytes in " << result.path;
  return result;
}

void ModelState::Save(const std::string& folder, const SaveOptions& save) {
  RequireTrained();
  Require(!folder.empty(), "the model's folder has no name");
  ModelWriter writer(
      LocalFileSystem(), folder,
      {.keep = save.keep, .deltas = save.deltas, .overwrite = save.overwrite, .readers = readers});
  if (last_save) writer.ContinueFrom(*last_save);
  if (origin) writer.DeriveFrom(*origin);
  const bool replaces_origin = origin && writer.HasHead(*origin);
  uint64_t id = 0;
  if (saved) {
    Scope scope;
    saved->CreateVariables(scope);
    saved->LoadInto(scope, SavedModel::Parts::kAll);
    id = writer.Save(manifest, saved->run(), scope, SaveKind::kState, SideTables()).id;
  } else {
    id = SaveWith(writer, SaveKind::kState).id;
  }
  // A copy that is saved elsewhere keeps the right to the folder that the model came from.
  if (replaces_origin || !origin) origin = id;
  is_unsaved = false;
}

Report ModelState::OnCopy(bool edits, FunctionRef<Report(const std::string&)> job) {
  const ScratchFolder scratch;
  ModelState copy = *this;
  // A save clears the marks that the next delta would go by.
  if (weights) last_save.reset();
  copy.Save(scratch.path(), {});
  Report report;
  try {
    report = job(scratch.path());
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    if (!message.starts_with(scratch.path())) throw;
    Refuse(Name(), message.substr(scratch.path().size()));
  }
  if (!edits) return report;
  copy.Take(SavedModel(LocalFileSystem(), scratch.path()));
  copy.program = std::make_shared<Program>(ProgramOf(copy.manifest.program(), "the model"));
  copy.origin = origin;
  copy.last_save.reset();
  copy.is_unsaved = true;
  copy.readers = readers;
  *this = std::move(copy);
  return report;
}

Names ModelState::Labels() const {
  if (is_new() && !options.schema.label.empty()) return options.schema.label;
  proto::DataSchema schema =
      is_new() ? GivenSchema(options.schema.file, choice.read.get()) : manifest.schema();
  if (is_new() && !options.warm_start.empty() &&
      EntriesWithRole(schema, SchemaColumn::LABEL).empty()) {
    schema = SavedModel(LocalFileSystem(), options.warm_start).manifest().schema();
  }
  Names labels;
  for (const SchemaColumn& column : schema.column()) {
    if (column.role() == SchemaColumn::LABEL) labels.push_back(SourceOf(column));
  }
  return labels;
}

Attachments ModelState::SideTables() const {
  if (!side_tables.empty() || !saved || saved->manifest().attachment().empty()) return side_tables;
  const std::lock_guard lock(cache->mutex);
  return cache->side_tables = saved->LoadAttachments(cache->side_tables);
}

std::shared_ptr<const Scorer> ModelState::ScorerFor(const Job& job, const proto::DataSchema& schema,
                                                    const Names& fetches) const {
  CompileOptions compile = Compiling(job, nullptr);
  compile.fetches = fetches;
  const auto make = [&] { return std::make_shared<Scorer>(*program, schema, compile); };
  // A GPU's plan would keep the job's observer.
  if (compile.place != Place() && compile.gpu.note) return make();
  // A model that was saved by `run` has no schema, and takes that of each call's data.
  Names key = {StrCat(*compile.place, " ", compile.gpu.table_bytes, " ", compile.gpu.queue.tf32),
               Join(compile.disabled_passes, ","),
               manifest.schema().column().empty() ? schema.SerializeAsString() : ""};
  key.append_range(fetches);
  const std::lock_guard lock(cache->mutex);
  std::shared_ptr<const Scorer>& scorer = cache->scorers[key];
  if (!scorer) scorer = make();
  return scorer;
}

std::shared_ptr<Model> ModelState::WeightsFor(Job& job, const Plan& plan) const {
  if (weights) return weights;
  const Timed timed(Stage::kLoad);
  const std::lock_guard lock(cache->mutex);
  for (const std::shared_ptr<Model>& model : cache->loaded) {
    if (HasStateOf(plan, *model)) return model;
  }
  cache->frame_scorers.clear();
  std::erase_if(cache->loaded, [&](const auto& model) { return UsesAllOf(plan, *model); });
  return cache->loaded.emplace_back(
      LoadModel(job, *saved, plan.graph, SavedModel::Parts::kWeights));
}

std::optional<SavedModel> OpenModel(const Job& job, const std::string& path) {
  if (path.empty()) return std::nullopt;
  SavedModel saved(LocalFileSystem(), path);
  RequireSameModel(job, saved.manifest());
  return saved;
}

void RequireSameModel(const Job& job, const proto::Manifest& manifest) {
  job.ranks().RequireSame("the saved model", StrCat("the one with the id ", manifest.id(),
                                                    ", at step ", manifest.step()));
}

std::unique_ptr<Model> LoadModel(Job& job, const SavedModel& saved, const Graph& graph,
                                 SavedModel::Parts parts, std::optional<uint64_t> seed,
                                 const KeySelection* only) {
  RunState run = saved.run();
  run.seed = seed.value_or(run.seed);
  auto model = std::make_unique<Model>(graph, run.seed, job.ranks());
  for (const std::string& name : saved.LoadInto(model->scope(), parts, job.Missing(), only)) {
    job.Warn(StrCat("The model lacks ", Quoted{name}, ", which starts afresh (",
                    job.run().load_missing_parameter_strategy, ")."));
  }
  model->run() = run;
  VLOG(1) << "Loaded " << saved.path() << " at step " << run.step;
  return model;
}

ScratchFolder::ScratchFolder() {
  const char* given = std::getenv("TMPDIR");
  const std::string parent = given != nullptr && *given != '\0' ? given : "/tmp";
  root_ = JoinPath(parent, "hedgerow-XXXXXX");
  if (mkdtemp(root_.data()) == nullptr) {
    const std::string reason = std::generic_category().message(errno);
    throw Error(StrCat("cannot keep a copy of the model in ", Quoted{parent}, ": ", reason,
                       "; set TMPDIR, or give --out"));
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

}  // namespace hedgerow::jobs
