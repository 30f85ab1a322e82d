#include "tools/cli/open_model.h"

#include <gflags/gflags.h>

#include "framework/base/error.h"
#include "framework/profile/profile.h"
#include "jobs/setup/model_settings.h"
#include "jobs/setup/model_setup.h"
#include "jobs/setup/warm_start.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/pruning_notes.h"
#include "tools/cli/ranks.h"

DEFINE_string(load_missing_parameter_strategy, "fail",
              "NAME: What a parameter gets that the loaded model lacks: fail, rand or zero.");

namespace hedgerow::cli {
namespace {

void NoteEach(const char* verb, const std::vector<std::string>& entries) {
  for (const std::string& entry : entries) Note(StrCat("Warm start ", verb, " ", entry));
  if (entries.empty()) Note(StrCat("Warm start ", verb, " nothing"));
}

}  // namespace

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

void TakeOver(const std::optional<SavedModel>& saved, const std::optional<SavedModel>& donor,
              std::optional<ModelWriter>& writer, proto::Manifest& manifest) {
  const std::optional<SavedModel>& former = saved ? saved : donor;
  const bool in_place = former && writer && writer->HasHead(former->manifest().id());
  if (former && writer && !manifest.has_open_day()) {
    RequireNoOpenDay(former->manifest(), former->path());
  }
  if (saved) {
    KeepHistory(saved->manifest(), manifest);
  } else if (donor) {
    InheritHistory(donor->manifest(), in_place, manifest);
  }
  if (!writer) return;
  if (saved) writer->ContinueFrom(*saved);
  if (donor) writer->DeriveFrom(donor->manifest().id());
  if (former) {
    writer->Restrict(checkpoint::ReadersOfModel(LocalFileSystem(), former->path()));
  }
  Ranks().Together([&] { writer->RequireRoomFor(manifest); });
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
