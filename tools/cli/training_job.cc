#include "tools/cli/training_job.h"

#include <gflags/gflags.h>

#include <cmath>

#include "executor/program/program_proto.h"
#include "framework/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/progress.h"
#include "tools/cli/pruning_notes.h"
#include "tools/cli/report.h"
#include "tools/cli/schema_flags.h"
#include "tools/cli/setup.h"

DEFINE_string(save_every, "",
              "WHEN: Also save every N steps, or after a time such as 30s, 10m or 2h.");
DEFINE_int64(
    shuffle_buffer, 0,
    "N: Shuffle through a buffer of N examples, or with 0 not at all, whatever the program says.");
DEFINE_string(export, "", "FOLDER: Also write a serving export there, as `export` does.");

namespace hedgerow::cli {
namespace {

struct OneDecimal {
  double number;
  friend void AppendTo(std::string& out, OneDecimal value) { out += Fixed(value.number, 1); }
};

bool ReadsStandardInput(const DataSource& source) {
  return std::ranges::count(source.files, kStandardInputPath, &DataFile::path) > 0;
}

// All of a position but the place itself.
proto::Position DescribeRun(const std::vector<uint64_t>& files, const Course& course,
                            const DataSource& source) {
  proto::Position position;
  position.mutable_file()->Assign(files.begin(), files.end());
  position.set_epochs(course.epochs);
  position.set_batch_size(source.batch_size);
  position.set_day_per_file(course.day_per_file);
  position.set_end_day(course.end_day);
  const Sampling& sampling = source.sampling;
  if (sampling.shuffle_buffer > 0) position.set_shuffle_buffer(sampling.shuffle_buffer);
  if (sampling.holdout > 0) position.set_holdout(sampling.holdout);
  return position;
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
  for (const DataFile& file : training.files) {
    Require(file.size.has_value(), "--holdout reads the data twice, but ", Quoted{file.path},
            " is a stream");
  }
  DataSource held_out = HeldOutPart(training, training.sampling.holdout);
  held_out.batch_size = batch_size;
  return held_out;
}

// A position means nothing among other examples, or in another order of them.
void AdoptSampling(const proto::Position& saved, const Course& course, Sampling& sampling) {
  Require(saved.shuffle_buffer() >= 0 && saved.holdout() >= 0 && saved.holdout() < 1,
          "the resumed model's position has an impossible shuffle buffer or held-out share");
  const auto require_same = [](const char* what, bool asked, auto now, auto before) {
    Require(!asked || now == before, what, " is ", now,
            ", but the resumed run is unfinished and had ", before,
            "; finish it, or take its weights with --warm_start");
  };
  require_same("the shuffle buffer", WasGiven("shuffle_buffer"), sampling.shuffle_buffer,
               saved.shuffle_buffer());
  require_same("--holdout", WasGiven("holdout"), sampling.holdout, saved.holdout());
  require_same("--day_per_file", saved.shuffle_buffer() > 0, course.day_per_file,
               saved.day_per_file());
  sampling.shuffle_buffer = saved.shuffle_buffer();
  sampling.holdout = saved.holdout();
}

}  // namespace

std::vector<std::string> TrainingFlags(std::vector<std::string> more) {
  more.insert(more.end(), {"eval", "batch_size", "seed", "shuffle_buffer", "json", "save_every",
                           "keep", "deltas", "export", "gpus", "gpu_max_keys"});
  return Computing(ReadingFiles(WithSchemaFlags(std::move(more))));
}

TrainingJob::TrainingJob(const std::string& program_path, const std::string& resume,
                         bool may_be_new)
    : interval_(FLAGS_save_every) {
  Require(FLAGS_save_every.empty() || !FLAGS_out.empty(), "--save_every needs --out");
  if (!FLAGS_out.empty() && !FLAGS_export.empty()) RequireApart(FLAGS_out, FLAGS_export);
  const Program program = ReadProgramFile(program_path);
  // The lock comes first, so that no other run can move on the model that this one resumes.
  if (!FLAGS_out.empty()) writer_.emplace(LocalFileSystem(), FLAGS_out, SaveFlags());
  if (!FLAGS_export.empty()) exporter_.emplace(LocalFileSystem(), FLAGS_export, SaveFlags());
  const bool is_new = may_be_new && !SavedModel::Exists(LocalFileSystem(), resume);
  const std::optional<SavedModel> saved = OpenModel(is_new ? "" : resume);
  Require(
      !saved || !saved->manifest().serving(), resume,
      " is a serving export, which lacks the state to resume from; --warm_start takes its weights");

  *manifest_.mutable_program() = ToProto(program);
  const CompileOptions options = ResumeFlags(program, saved);
  data_ = OpenTrainingData("--train", FLAGS_train, program, saved ? &*saved : nullptr);
  *manifest_.mutable_schema() = data_.schema;
  trainer_ = std::make_unique<Trainer>(program, data_.schema, options);
  data_.sampling = SamplingFlags(program);
  if (!FLAGS_eval.empty() || data_.sampling.holdout > 0) PrepareEvaluation(program, options);
  model_ = StartModel(trainer_->plan(), saved);
  // So that `daily` can go on with a changed program, and not train on the old days again.
  if (const std::optional<SavedModel> source = OpenModel(FLAGS_warm_start)) {
    *manifest_.mutable_day_done() = source->manifest().day_done();
  }
  if (!saved) return;
  if (saved->manifest().has_last_export())
    *manifest_.mutable_last_export() = saved->manifest().last_export();
  *manifest_.mutable_day_done() = saved->manifest().day_done();
  if (saved->manifest().has_position())
    *manifest_.mutable_position() = saved->manifest().position();
  if (writer_) writer_->ContinueFrom(*saved);
}

void TrainingJob::PrepareEvaluation(const Program& program, const CompileOptions& options) {
  const Evaluation& evaluation = evaluation_.emplace(
      Evaluation{Scorer(program, data_.schema, options), EvaluationData(data_)});
  evaluation.scorer.RequireEvaluable();
  WithContext(FLAGS_eval.empty() ? "--holdout" : "--eval",
              [&] { CheckFirstBatch(evaluation.data); });
  Require(!ReadsStandardInput(data_) || !ReadsStandardInput(evaluation.data),
          "--train and --eval cannot both read standard input");
}

std::vector<uint64_t> TrainingJob::Fingerprints(const std::vector<DataFile>& files) const {
  std::vector<uint64_t> fingerprints;
  if (std::ranges::any_of(files, [](const DataFile& file) { return !file.size; }))
    return fingerprints;
  for (const DataFile& file : files) fingerprints.push_back(Fingerprint(*data_.file_system, file));
  return fingerprints;
}

bool TrainingJob::WasStoppedOn(const std::vector<DataFile>& files) const {
  return manifest_.position().file_size() > 0 &&
         std::ranges::equal(manifest_.position().file(), Fingerprints(files));
}

// The run goes on as it was started, but for the flags that are given now.
void TrainingJob::AdoptPosition(DataSource& source, Course& course) const {
  const proto::Position& saved = manifest_.position();
  Require(saved.epoch() >= 0 && saved.epoch() < saved.epochs() && saved.examples() >= 0 &&
              saved.file_index() >= 0 && saved.file_index() <= saved.file_size(),
          "the resumed model's position is not one in its files");
  if (!WasGiven("epochs")) course.epochs = saved.epochs();
  if (!WasGiven("batch_size")) source.batch_size = saved.batch_size();
  if (!WasGiven("day_per_file")) course.day_per_file |= saved.day_per_file();
  if (!WasGiven("end_day")) course.end_day |= saved.end_day();
  Require(course.epochs > saved.epoch(), "--epochs is ", course.epochs,
          ", but the resumed run is in epoch ", saved.epoch() + 1);
  course.first_epoch = saved.epoch();
  AdoptSampling(saved, course, source.sampling);
  source.start = {saved.file_index(), saved.examples(), saved.shuffle_seed()};
  Note(StrCat("Carrying on in epoch ", saved.epoch() + 1, " of ", course.epochs, ", after ",
              Grouped(saved.examples()),
              saved.shuffle_buffer() > 0 ? " shuffled examples"
                                         : StrCat(" examples of file ", saved.file_index() + 1)));
}

void TrainingJob::Train(const std::vector<DataFile>& files, Course course) {
  DataSource source = data_;
  source.files = files;
  const bool carries_on = WasStoppedOn(files);
  if (carries_on) {
    AdoptPosition(source, course);
  } else if (manifest_.has_position()) {
    Note("The resumed run was unfinished, but on other files; these are read from their start.");
  }
  proto::Position run;
  if (writer_) {
    run = DescribeRun(Fingerprints(files), course, source);
    if (!signals_) signals_.emplace();
    source.stop = &StopSignals::requested();
  }
  interval_.Restart();
  const TrainProgress progress = [&] {
    ProgressDisplay display(course.epochs, carries_on);
    const TrainProgress last =
        trainer_->Train(*model_, source, course, [&](const TrainProgress& now) {
          display.Update(now);
          if (interval_.IsDue(model_->run().step)) SaveUnfinished(run, now);
        });
    seconds_ += display.Seconds();
    return last;
  }();
  if (!progress.finished) {
    SaveUnfinished(run, progress);
    throw Error(StrCat("stopped by a signal after step ", model_->run().step, ", and saved in ",
                       Printable(FLAGS_out)));
  }
  manifest_.clear_position();
  examples_ += progress.examples;
  shrunk_ += progress.shrunk;
  loss_ = progress.loss;
}

void TrainingJob::SaveUnfinished(proto::Position position, const TrainProgress& progress) {
  position.set_epoch(progress.epoch);
  position.set_file_index(progress.position.file);
  position.set_examples(progress.position.examples);
  position.set_shuffle_seed(progress.position.shuffle_seed);
  manifest_.clear_position();
  if (position.file_size() > 0) *manifest_.mutable_position() = std::move(position);
  model_->Settle();
  if (writer_) writer_->Save(manifest_, model_->run(), model_->scope());
  interval_.Restart();
}

void TrainingJob::Commit() {
  // The export comes first: the save keeps the delta scores that it resets, and a run that is
  // killed between the two repeats both. But a failed export must not cost the training.
  std::string exported;
  try {
    if (exporter_) exported = ExportText(exporter_->Export(manifest_, *model_));
  } catch (const Error&) {
    if (writer_) writer_->Save(manifest_, model_->run(), model_->scope());
    RethrowWithContext(writer_ ? "the model is saved, but --export failed" : "--export");
  }
  if (writer_) Note("Saved " + SaveText(writer_->Save(manifest_, model_->run(), model_->scope())));
  if (exporter_) Note(exported);
}

void TrainingJob::CatchUpExport() {
  if (exporter_ && model_->run().step > 0 && !exporter_->IsAtStep(model_->run().step)) Commit();
}

void TrainingJob::Report() {
  signals_.reset();
  NoteUnfinishedPruning(trainer_->plan().graph, *model_);
  if (!FLAGS_json) Print(SummaryText());
  Flush();
  std::optional<EvalReport> report;
  if (evaluation_) report = evaluation_->scorer.Evaluate(*model_, evaluation_->data);
  if (FLAGS_json) {
    Print(SummaryJson(report));
  } else if (report) {
    Print(EvalText(*report));
  }
}

std::string TrainingJob::SummaryText() const {
  std::string text = StrCat("Trained on ", Grouped(examples_), " examples in ", Fixed(seconds_, 2),
                            " s (", Grouped(std::llround(Rate())),
                            " a second): ", loss_ ? StrCat("loss ", Fixed(*loss_, 5), ", ") : "",
                            Grouped(model_->keys()), " keys\n");
  for (const auto& [cause, removal] :
       {std::pair("Ageing removed ", shrunk_), {"The budget evicted ", model_->evicted()}}) {
    if (removal.rows + removal.waiting > 0) text += StrCat(cause, RemovalText(removal), "\n");
  }
  return text;
}

std::string TrainingJob::SummaryJson(const std::optional<EvalReport>& evaluation) const {
  const auto removed = [](const Removal& removal) {
    return JsonObject().Add("keys", removal.rows).Add("waiting", removal.waiting);
  };
  return JsonObject()
      .Add("examples", examples_)
      .Add("examples_per_second", OneDecimal{Rate()})
      .Add("loss", loss_)
      .Add("keys", model_->keys())
      .Add("shrunk", removed(shrunk_))
      .Add("evicted", removed(model_->evicted()))
      .Add("seed", model_->run().seed)
      .Add("eval", evaluation ? std::optional(EvalJson(*evaluation)) : std::nullopt)
      .Line();
}

}  // namespace hedgerow::cli
