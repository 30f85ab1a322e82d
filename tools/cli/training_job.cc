#include "tools/cli/training_job.h"

#include <gflags/gflags.h>

#include "executor/model_setup.h"
#include "executor/profile/profile.h"
#include "executor/program/program_proto.h"
#include "framework/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/folder_checks.h"
#include "tools/cli/open_data.h"
#include "tools/cli/open_model.h"
#include "tools/cli/output.h"
#include "tools/cli/pruning_notes.h"
#include "tools/cli/ranks.h"
#include "tools/cli/report.h"
#include "tools/cli/schema_flags.h"
#include "tools/cli/setup.h"
#include "tools/cli/training/position.h"

DECLARE_string(schema);
DEFINE_string(save_every, "",
              "WHEN: Also save every N steps, or after a time such as 30s, 10m or 2h.");
DEFINE_int64(
    shuffle_buffer, 0,
    "N: Shuffle through a buffer of N examples, or with 0 not at all, whatever the program says.");
DEFINE_int64(patience, 0,
             "N: Stop after N epochs without a better evaluation, and keep the best epoch.");
DEFINE_string(export, "", "FOLDER: Also write a serving export there, as `export` does.");

namespace hedgerow::cli {
namespace {

bool ReadsStandardInput(const DataSource& source) {
  return std::ranges::count(source.files, kStandardInputPath, &DataFile::path) > 0;
}

Sampling SamplingFlags(const Program& program) {
  const int64_t of_program = program.data ? program.data->shuffle_buffer : 0;
  return {.shuffle_buffer = WasGiven("shuffle_buffer") ? FLAGS_shuffle_buffer : of_program,
          .holdout = HoldoutFlag()};
}

DataSource EvaluationData(const DataSource& training) {
  // With the batches of `eval`, and so with its bits.
  const int64_t batch_size = DataSource().batch_size;
  if (!FLAGS_eval.empty()) {
    Require(FLAGS_holdout.empty(), "--eval and --holdout both say what to evaluate on; give one");
    return OpenData("--eval", FLAGS_eval, training.schema, batch_size);
  }
  if (const DataFile* stream = FindStream(training.files)) {
    Refuse("--holdout reads the data twice, but ", Quoted{stream->path}, " is a stream");
  }
  DataSource held_out = HeldOutPart(training, training.sampling.holdout);
  held_out.batch_size = batch_size;
  return held_out;
}

}  // namespace

std::vector<std::string> TrainingFlags(std::vector<std::string> more) {
  more.insert(more.end(),
              {"eval", "group_by", "batch_size", "seed", "shuffle_buffer", "json", "save_every",
               "keep", "deltas", "export", "precision", "gpus", "gpu_max_keys", "rank_timeout"});
  return Computing(ReadingFiles(WithSchemaFlags(std::move(more))));
}

TrainingJob::TrainingJob(const std::string& program_path, const std::string& resume,
                         bool may_be_new)
    : interval_(FLAGS_save_every) {
  Require(FLAGS_save_every.empty() || !FLAGS_out.empty(), "--save_every needs --out");
  Require(!WasGiven("precision") || !FLAGS_export.empty(),
          "--precision needs --export; training is always in fp32");
  const RowPrecision precision = PrecisionFlag();
  if (!FLAGS_out.empty() && !FLAGS_export.empty()) RequireApart(FLAGS_out, FLAGS_export);
  for (const std::string& model : {FLAGS_out, FLAGS_export, FLAGS_warm_start, resume}) {
    RequireCacheOutside(model);
  }
  const Program program = ReadProgramFile(program_path);
  *state_.manifest.mutable_program() = ToProto(program);
  // As text, where maps have an order.
  RequireSameContent("the program", state_.manifest.program().DebugString());
  // The lock comes first, so that no other run can move on the model that this one resumes.
  if (!FLAGS_out.empty()) state_.writer.emplace(LocalFileSystem(), FLAGS_out, SaveFlags());
  if (!FLAGS_export.empty())
    exporter_.emplace(LocalFileSystem(), FLAGS_export, SaveFlags(), precision);
  const bool is_new = may_be_new && !Ranks().Any(SavedModel::Exists(LocalFileSystem(), resume));
  const std::optional<SavedModel> saved = OpenModel(is_new ? "" : resume);
  Require(
      !saved || !saved->manifest().serving(), resume,
      " is a serving export, which lacks the state to resume from; --warm_start takes its weights");

  const CompileOptions options = ResumeFlags(program, saved);
  data_ = OpenTrainingData("--train", FLAGS_train, program, saved ? &*saved : nullptr);
  *state_.manifest.mutable_schema() = data_.schema;
  RequireSameContent("the schema", data_.schema.SerializeAsString());
  state_.trainer = std::make_unique<Trainer>(
      program, data_.schema, options,
      Monitor::IsWanted() ? Validating::kOnCpuOrOneGpu : Validating::kOnCpu);
  data_.sampling = SamplingFlags(program);
  if (!FLAGS_eval.empty() || data_.sampling.holdout > 0) PrepareEvaluation(program, options);
  Require(FLAGS_group_by.empty() || state_.evaluation, "--group_by needs --eval or --holdout");
  if (Monitor::IsWanted()) PrepareMonitor(program, resume);
  state_.model = StartModel(state_.trainer->plan(), saved);
  // So that `daily` can go on with a changed program, and not train on the old days again.
  if (const std::optional<SavedModel> source = OpenModel(FLAGS_warm_start)) {
    *state_.manifest.mutable_day_done() = source->manifest().day_done();
  }
  if (!saved) return;
  KeepHistory(saved->manifest(), state_.manifest);
  if (saved->manifest().has_position())
    *state_.manifest.mutable_position() = saved->manifest().position();
  if (state_.writer) state_.writer->ContinueFrom(*saved);
}

void TrainingJob::PrepareEvaluation(const Program& program, const CompileOptions& options) {
  const DataSource& data =
      state_.evaluation.emplace(program, EvaluationData(data_), options).data();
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

bool TrainingJob::WasStoppedOn(const std::vector<DataFile>& files) const {
  const proto::Position& position = state_.manifest.position();
  return position.file_size() > 0 &&
         std::ranges::equal(position.file(), Fingerprints(*data_.file_system, files));
}

void TrainingJob::Train(const std::vector<DataFile>& files, Course course) {
  DataSource source = data_;
  source.files = files;
  int64_t patience = FLAGS_patience;
  const bool carries_on = WasStoppedOn(files);
  if (carries_on) {
    AdoptPosition(state_.manifest.position(), source, course, patience);
  } else if (state_.manifest.has_position()) {
    Note("The resumed run was unfinished, but on other files; these are read from their start.");
  }
  TrainingRun run(state_, std::move(source), course, patience, carries_on);
  if (run.saves() && !signals_) signals_.emplace();
  run.Train(interval_, signals_ ? &StopSignals::requested() : nullptr);
}

void TrainingJob::Commit() {
  if (!state_.writer && !exporter_) return;
  const Timed timed(Stage::kSave);
  Model& model = *state_.model;
  std::optional<ModelWriter>& writer = state_.writer;
  const auto save = [&] { return writer->Save(state_.manifest, model.run(), model.scope()); };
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

void TrainingJob::CatchUpExport() {
  const uint64_t step = state_.model->run().step;
  if (exporter_ && step > 0 && !exporter_->IsUpToDate(step)) Commit();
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
