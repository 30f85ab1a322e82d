#include "tools/cli/training_job.h"

#include <gflags/gflags.h>

#include "framework/base/error.h"
#include "framework/profile/profile.h"
#include "jobs/export/unfinished_pruning.h"
#include "jobs/logs/trained_files.h"
#include "jobs/setup/model_settings.h"
#include "tools/cli/commands.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/folder_checks.h"
#include "tools/cli/open_model.h"
#include "tools/cli/output.h"
#include "tools/cli/pruning_notes.h"
#include "tools/cli/ranks.h"
#include "tools/cli/report.h"
#include "tools/cli/schema_flags.h"
#include "tools/cli/setup.h"
#include "tools/cli/training/choices.h"
#include "tools/cli/training/position.h"

DECLARE_string(schema);
DEFINE_string(save_every, "",
              "WHEN: Also save every N steps, or after a time such as 30s, 10m or 2h.");
DEFINE_int64(patience, 0,
             "N: Stop after N epochs without a better evaluation, and keep the best epoch.");
DEFINE_string(export, "", "FOLDER: Also write a serving export there, as `export` does.");

namespace hedgerow::cli {
namespace {

bool ReadsStandardInput(const Dataset& source) {
  return std::ranges::count(source.files, kStandardInputPath, &DataFile::path) > 0;
}

// A resumed model is the one to beat, unless this run is to prune it further.
bool IsPrunedAsAsked(const proto::Manifest& saved, const TrainingState& state) {
  const auto prunes = [](const std::string& line) {
    return line.find("prun") != std::string::npos;
  };
  return std::ranges::none_of(ProgramChanges(saved.program(), state.manifest.program()), prunes) &&
         FindUnfinishedPruning(state.trainer->plan().graph, state.model->scope(), saved.step())
             .empty();
}

std::optional<SavedModel> OpenFormer(const std::string& folder, TrainingJob::Kind kind) {
  if (folder.empty()) return std::nullopt;
  const bool daily = kind == TrainingJob::Kind::kDaily;
  if (daily && !Ranks().Any(SavedModel::Exists(LocalFileSystem(), folder))) return std::nullopt;
  std::optional<SavedModel> saved = daily ? OpenModel(folder) : OpenResumed(folder);
  if (!saved || !saved->manifest().serving()) return saved;
  Require(
      daily, folder,
      " is a serving export, which lacks the state to resume from; --warm_start takes its weights");
  return std::nullopt;
}

}  // namespace

std::vector<std::string> TrainingFlags(std::vector<std::string> more) {
  more.insert(more.end(), {"eval", "group_by", "batch_size", "seed", "shuffle_buffer", "json",
                           "save_every", "keep", "deltas", "export", "precision", "gpus",
                           "gpu_max_keys", "rank_timeout", "unset"});
  return Computing(ReadingFiles(WithSchemaFlags(std::move(more))));
}

TrainingJob::TrainingJob(const std::string& program_path, Kind kind) : interval_(FLAGS_save_every) {
  const bool daily = kind == Kind::kDaily;
  const std::string& resume = daily ? FLAGS_out : FLAGS_resume;
  // The lock comes first, so that no other run can move on the model that this one resumes.
  OpenFolders(resume);
  const std::optional<SavedModel> saved = OpenFormer(resume, kind);
  const Program program = ChooseModel(program_path, saved, kind);
  const proto::Settings& settings = state_.manifest.settings();

  const CompileOptions options = ResumeFlags(program, saved);
  data_ = OpenTrainingData("--train", FLAGS_train, program, saved ? &*saved : nullptr,
                           settings.holdout(), /*keeps_copies=*/daily);
  *state_.manifest.mutable_schema() = data_.schema;
  RequireSameContent("the schema", data_.schema.SerializeAsString());
  state_.trainer = std::make_unique<Trainer>(
      program, data_.schema, options,
      Monitor::IsWanted() ? Validating::kOnCpuOrOneGpu : Validating::kOnCpu);
  ApplySettings(settings, program, data_);
  // `daily` reads no file that `train` has held rows out of, and all rows of the others.
  if (daily) data_.sampling.holdout = 0;
  RequireHeldOut(data_, state_.manifest);
  Readers readers = ReadersOf(data_);
  if (state_.writer) state_.writer->Restrict(readers);
  if (exporter_) {
    for (const std::string& model : {FLAGS_out, FLAGS_warm_start, resume}) {
      if (!model.empty()) readers &= checkpoint::ReadersOfModel(LocalFileSystem(), model);
    }
    exporter_->Restrict(readers);
    Ranks().Together([&] { exporter_->RequireRoom(state_.manifest, daily); });
  }
  const bool holds_out =
      data_.sampling.holdout > 0 && (WasGiven("holdout") || !FindStream(data_.files));
  if (!FLAGS_eval.empty() || holds_out) PrepareEvaluation(program, options);
  Require(FLAGS_group_by.empty() || state_.evaluation, "--group_by needs --eval or --holdout");
  if (Monitor::IsWanted()) PrepareMonitor(program, resume);
  state_.model = StartModel(state_.trainer->plan(), saved);
  state_.is_contender =
      saved && saved->run().step > 0 && IsPrunedAsAsked(saved->manifest(), state_);
}

void TrainingJob::OpenFolders(const std::string& resume) {
  Require(FLAGS_save_every.empty() || !FLAGS_out.empty(), "--save_every needs --out");
  Require(!WasGiven("precision") || !FLAGS_export.empty(),
          "--precision needs --export; training is always in fp32");
  const std::optional<RowPrecision> precision = PrecisionFlag();
  if (!FLAGS_out.empty() && !FLAGS_export.empty()) RequireApart(FLAGS_out, FLAGS_export);
  for (const std::string& model : {FLAGS_out, FLAGS_export, FLAGS_warm_start, resume}) {
    RequireCacheOutside(model);
  }
  if (!FLAGS_out.empty()) state_.writer.emplace(LocalFileSystem(), FLAGS_out, SaveFlags());
  if (!FLAGS_export.empty()) {
    exporter_.emplace(LocalFileSystem(), FLAGS_export, SaveFlags(), precision);
  }
  if (!resume.empty() && FLAGS_out.empty() && FLAGS_export.empty()) {
    Note("There is no --out, so what this run learns is not saved.");
  }
}

Program TrainingJob::ChooseModel(const std::string& program_path,
                                 const std::optional<SavedModel>& saved, Kind kind) {
  proto::Manifest& manifest = state_.manifest;
  const std::optional<SavedModel> donor = OpenModel(FLAGS_warm_start);
  const proto::Manifest* resumed = saved ? &saved->manifest() : nullptr;
  const proto::Manifest* donated = donor ? &donor->manifest() : nullptr;
  if (resumed != nullptr && resumed->has_open_day() && kind == Kind::kDaily) {
    *manifest.mutable_open_day() = resumed->open_day();
  }
  // Only `daily` can carry on with its own day.
  if (resumed != nullptr && resumed->has_position() &&
      resumed->has_open_day() == manifest.has_open_day()) {
    *manifest.mutable_position() = resumed->position();
  }
  TakeOver(saved, donor, state_.writer, manifest);
  Program program = ChooseProgramAndSettings(program_path, resumed, donated, manifest);
  // As text, where maps have an order.
  RequireSameContent("the program", manifest.program().DebugString());
  has_new_settings_ = resumed != nullptr &&
                      (!ProgramChanges(resumed->program(), manifest.program()).empty() ||
                       resumed->settings().DebugString() != manifest.settings().DebugString());
  const proto::Manifest* former = resumed != nullptr ? resumed : donated;
  has_counts_ =
      former != nullptr && CountsLabels(former->program()) && CountsLabels(manifest.program());
  return program;
}

void TrainingJob::PrepareEvaluation(const Program& program, const CompileOptions& options) {
  const Dataset& data = state_.evaluation.emplace(program, EvaluationData(data_), options).data();
  WithContext(FLAGS_eval.empty() ? "--holdout" : "--eval", [&] { CheckFirstBatch(data); });
  Require(!ReadsStandardInput(data_) || !ReadsStandardInput(data),
          "--train and --eval cannot both read standard input");
}

void TrainingJob::PrepareMonitor(const Program& program, const std::string& resume) {
  OutputPaths::Protected paths{.data = data_.files,
                               .files = {program.file, FLAGS_schema},
                               .models = {FLAGS_out, FLAGS_export, FLAGS_warm_start, resume}};
  ReportPage page{.title = program.name, .facts = {{"Program", program.file}}};
  for (const std::string& setting : RepeatedFlag("set")) page.facts.emplace_back("Set", setting);
  page.facts.emplace_back("Trained on", DescribeFiles(data_.files));
  if (state_.evaluation) {
    const std::vector<DataFile>& files = state_.evaluation->data().files;
    paths.data.insert(paths.data.end(), files.begin(), files.end());
    page.facts.emplace_back("Evaluated on", state_.evaluation->Describe());
  }
  if (!resume.empty()) page.facts.emplace_back("Resumed from", resume);
  if (!FLAGS_out.empty()) page.facts.emplace_back("Saved in", FLAGS_out);
  state_.monitor.emplace(OutputPaths(std::move(paths)), std::move(page));
}

void TrainingJob::TrainAll(Course course) {
  proto::Manifest& manifest = state_.manifest;
  const auto& stopped_on = manifest.position().file();
  const bool carries_on =
      !stopped_on.empty() &&
      std::ranges::equal(stopped_on, Fingerprints(*data_.file_system, data_.files));
  if (!carries_on && manifest.has_position()) {
    Note("The resumed run was unfinished, but on other files; these are read from their start.");
    GiveUpRun(manifest);
  }
  course.repeats_all = has_counts_ && RepeatsAll(data_, manifest);
  std::vector<proto::Log> logs;
  if (state_.writer) logs = DescribeData(data_, manifest.program());
  manifest.clear_begun_log();
  if (FindStream(data_.files) != nullptr) {
    // Such a run has no position, so each of its saves looks finished.
    RememberData(logs, manifest);
  } else {
    manifest.mutable_begun_log()->Add(logs.begin(), logs.end());
  }
  Train(data_.files, course, carries_on);
  manifest.clear_begun_log();
  if (state_.summary.result.epoch > 0) RememberData(logs, manifest);
}

void TrainingJob::Train(const std::vector<DataFile>& files, Course course, bool carries_on) {
  Dataset source = data_;
  source.files = files;
  // The negative rate may leave nothing of a short day.
  source.sampling.may_be_empty = files.front().meter != nullptr;
  int64_t patience = FLAGS_patience;
  if (carries_on) AdoptPosition(state_.manifest.position(), source, course, patience);
  TrainingRun run(state_, std::move(source), course, patience, carries_on);
  if (run.saves() && !signals_) signals_.emplace();
  run.Train(interval_, signals_ ? &StopSignals::requested() : nullptr);
}

void TrainingJob::Commit(SaveKind kind) {
  if (!state_.writer && !exporter_) return;
  const Timed timed(Stage::kSave);
  Model& model = *state_.model;
  std::optional<ModelWriter>& writer = state_.writer;
  const auto save = [&] { return writer->Save(state_.manifest, model.run(), model.scope(), kind); };
  // The export comes first: the save keeps the delta scores that it resets, and a run that is
  // killed between the two repeats both. But a failed export must not cost the training.
  std::string exported;
  try {
    if (exporter_) {
      Ranks().Together([&] { exported = ExportText(exporter_->Export(state_.manifest, model)); });
    }
  } catch (const Error&) {
    if (writer) save();
    RethrowWithContext(writer ? "the model is saved, but --export failed" : "--export");
  }
  if (writer) Note("Saved " + SaveText(save()));
  if (exporter_) Note(exported);
}

void TrainingJob::CatchUp(bool revised) {
  const uint64_t step = state_.model->run().step;
  if (has_new_settings_) return Commit();
  if (revised || (exporter_ && !exporter_->IsUpToDate(state_.manifest, step))) {
    return Commit(SaveKind::kSameState);
  }
  if (state_.writer) state_.writer->RememberKeep();
  if (exporter_) exporter_->RememberKeep();
}

void TrainingJob::Report() {
  signals_.reset();
  Model& model = *state_.model;
  NoteUnfinishedPruning(state_.trainer->plan().graph, model);
  TrainingSummary& summary = state_.summary;
  summary.seed = model.run().seed;
  if (summary.epochs == 0) summary.result.keys = model.keys();
  if (WasLaunched()) summary.ranks = GatherRankLoads(model);
  if (!FLAGS_json) Print(summary.Text());
  Flush();
  std::optional<EvalReport>& evaluation = summary.result.evaluation;
  if (state_.evaluation && !evaluation) {
    evaluation = state_.evaluation->Run(model);
    if (state_.monitor) state_.monitor->NoteEvaluation(*evaluation);
  }
  if (!Ranks().leads()) return;
  if (FLAGS_json) {
    Print(summary.Json().Line());
  } else if (evaluation) {
    Print(EvalText(*evaluation));
  }
  if (!state_.monitor) return;
  Flush();
  WithContext(state_.writer ? "the model is saved" : "training has finished",
              [&] { state_.monitor->Finish(summary); });
}

}  // namespace hedgerow::cli
