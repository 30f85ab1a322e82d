#include "tools/cli/setup.h"

#include <gflags/gflags.h>

#include <filesystem>

#include "executor/compaction.h"
#include "executor/data_setup.h"
#include "executor/model_setup.h"
#include "executor/passes/placement.h"
#include "executor/profile/profile.h"
#include "executor/program/program_io.h"
#include "executor/program/shipped_models.h"
#include "executor/warm_start.h"
#include "framework/error.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/gpu_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/pruning_notes.h"
#include "tools/cli/ranks.h"

DECLARE_string(cache);
DEFINE_string(load_missing_parameter_strategy, "fail",
              "NAME: What a parameter gets that the loaded model lacks: fail, rand or zero.");
DEFINE_string(precision, "",
              "NAME: For an export's tables fp32 (default), fp16 or int8; for legacy files fp32 "
              "(default) or fp64.");

namespace hedgerow::cli {
namespace {

void NoteEach(const char* verb, const std::vector<std::string>& entries) {
  for (const std::string& entry : entries) Note(StrCat("Warm start ", verb, " ", entry));
  if (entries.empty()) Note(StrCat("Warm start ", verb, " nothing"));
}

// Also if they are the same.
bool LiesInFolder(const std::string& inner, const std::string& outer) {
  const auto prefix = [](const std::string& path) {
    std::error_code ignored;
    return (std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored) /
            "")
        .string();
  };
  return prefix(inner).starts_with(prefix(outer));
}

}  // namespace

Program ReadProgramFile(const std::string& path) {
  return ReadProgram(LocalFileSystem(), FindProgramFile(path), RepeatedFlag("set"));
}

CompileOptions CompileFlags(const Program* follow) {
  CompileOptions options{
      .disabled_passes = SplitNames(FLAGS_disable_passes), .gpu = GpuFlags(), .cluster = &Ranks()};
  options.place = WithContext("--place", [] { return Place::Parse(FLAGS_place); });
  if (follow != nullptr && !WasGiven("place") && AsksForGpu(*follow)) options.place.reset();
  if (options.place == Place()) RefuseGpuFlags();
  return options;
}

CompileOptions ScoringFlags(const SavedModel& saved) {
  CompileOptions options = CompileFlags();
  options.densities = DensitiesOf(saved.manifest());
  return options;
}

CompileOptions ResumeFlags(const Program& program, const std::optional<SavedModel>& saved) {
  CompileOptions options = CompileFlags(&program);
  if (const std::optional<SavedModel> source = OpenModel(FLAGS_warm_start)) {
    options.densities = DensitiesOf(source->manifest());
  }
  if (saved) KeepSparsity(saved->manifest(), options);
  return options;
}

SaveOptions SaveFlags() { return {FLAGS_keep, FLAGS_deltas, &Ranks()}; }

RowPrecision PrecisionFlag() {
  if (!WasGiven("precision")) return RowPrecision::kFp32;
  return WithContext("--precision", [] { return ParseRowPrecision(FLAGS_precision); });
}

void RequireApart(const std::string& model, const std::string& other) {
  Require(!LiesInFolder(model, other) && !LiesInFolder(other, model), "the folders ", Quoted{model},
          " and ", Quoted{other}, " must be apart, with neither inside the other");
}

void RequireCacheOutside(const std::string& model) {
  Require(FLAGS_cache.empty() || model.empty() || !LiesInFolder(FLAGS_cache, model), "--cache is ",
          Quoted{FLAGS_cache}, ", but must be outside the model's folder ", Quoted{model});
}

std::vector<std::string> SplitNames(const std::string& list) {
  std::vector<std::string> names;
  for (const std::string& name : Split(list, ',')) {
    if (!Trim(name).empty()) names.emplace_back(Trim(name));
  }
  return names;
}

proto::DataSchema ChooseSchema(const SavedModel* model) {
  return model != nullptr ? model->manifest().schema() : proto::DataSchema();
}

DataSource ListData(const char* flag, const std::string& files, const proto::DataSchema& schema,
                    int64_t batch_size) {
  DataSource source{
      .files = WithContext(flag, [&] { return ListDataFiles(LocalFileSystem(), files); }),
      .schema = schema,
      .batch_size = batch_size,
      .options = FileFlags()};
  RequireSameFiles(flag, source.files);
  // The writer of a pipe that is read after training may not have started.
  SiftFiles(flag, flag != std::string_view("--eval"), source);
  return source;
}

DataSource OpenData(const char* flag, const std::string& files, const proto::DataSchema& schema,
                    int64_t batch_size) {
  DataSource source = ListData(flag, files, schema, batch_size);
  DescribeIfUnknown(source);
  return source;
}

double HoldoutFlag() {
  if (FLAGS_holdout.empty()) return 0;
  const double share = ParseDouble(FLAGS_holdout).value_or(0);
  Require(share > 0 && share < 1, "--holdout is ", Quoted{FLAGS_holdout},
          ", but must be a number above 0 and below 1");
  return share;
}

DataSource HeldOutPart(DataSource source, double share) {
  source.sampling = {.holdout = share, .only_held_out = share > 0};
  return source;
}

uint64_t ChooseSeed() {
  if (FLAGS_seed != 0) return FLAGS_seed;
  const uint64_t seed = Ranks().Broadcast(DrawSeed());
  Note(StrCat("Drew a seed: --seed=", seed, " repeats this run."));
  return seed;
}

std::optional<SavedModel> OpenModel(const std::string& path) {
  if (path.empty()) return std::nullopt;
  SavedModel saved(LocalFileSystem(), path);
  RequireSameModel(saved);
  return saved;
}

void RequireSameModel(const SavedModel& saved) {
  Ranks().RequireSame("the saved model", StrCat("the one with the id ", saved.manifest().id(),
                                                ", at step ", saved.run().step));
}

MissingParameter MissingFlag() {
  return WithContext("--load_missing_parameter_strategy",
                     [] { return ParseMissingParameter(FLAGS_load_missing_parameter_strategy); });
}

void LoadModel(const SavedModel& saved, SavedModel::Parts parts, Model& model) {
  for (const std::string& name : saved.LoadInto(model.scope(), parts, MissingFlag())) {
    Note(StrCat("The model lacks ", Quoted{name}, ", which starts afresh (",
                FLAGS_load_missing_parameter_strategy, ")."));
  }
}

std::unique_ptr<Model> StartModel(const Plan& plan, const std::optional<SavedModel>& saved) {
  const Timed timed(Stage::kLoad);
  Require(!saved || FLAGS_warm_start.empty(), "--warm_start cannot be given with --",
          WasGiven("load") ? "load" : "resume");
  const uint64_t seed = saved && !WasGiven("seed") ? saved->run().seed : ChooseSeed();
  const MissingParameter for_warm_start =
      WasGiven("load_missing_parameter_strategy") ? MissingFlag() : MissingParameter::kRand;
  auto model = std::make_unique<Model>(plan.graph, seed, Ranks());
  if (saved) {
    LoadModel(*saved, SavedModel::Parts::kAll, *model);
    model->run().step = saved->run().step;
    model->run().latest_day = saved->run().latest_day;
    NoteExpanded(saved->manifest(), plan.graph);
    NoteUnusedDensities(saved->manifest(), plan.graph);
  } else if (const std::optional<SavedModel> source = OpenModel(FLAGS_warm_start)) {
    const WarmStartReport report = WarmStart(*source, *model, for_warm_start);
    NoteEach("loaded", report.loaded);
    NoteEach("initialised", report.initialised);
    NoteEach("ignored", report.ignored);
    NoteUnusedDensities(source->manifest(), plan.graph);
  }
  return model;
}

}  // namespace hedgerow::cli
