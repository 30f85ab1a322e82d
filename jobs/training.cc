// The jobs `train` and `daily`.
#include <algorithm>
#include <utility>

#include "executor/program/program_io.h"
#include "framework/checkpoint/manifest_file.h"
#include "jobs/logs/day_figures.h"
#include "jobs/logs/day_queue.h"
#include "jobs/logs/trained_files.h"
#include "jobs/model_jobs.h"
#include "jobs/training/training_job.h"

namespace hedgerow::jobs {
namespace {

// Late rows count as of the day that has ended, which ages no key again.
void SetDayEnded(Model& model, bool ended) {
  for (Table* table : model.tables()) {
    if (table->options().is_static) continue;
    TableClock clock = table->clock();
    clock.day_ended = ended;
    table->SetClock(clock);
  }
}

// Trains on the days that the model lacks, and commits each.
class DailyLoop {
 public:
  explicit DailyLoop(TrainingJob& job)
      : job_(&job),
        training_(&job.training()),
        out_(training_->options.out),
        manifest_(&training_->model.manifest),
        queue_(job.data(), out_, *manifest_),
        accepts_(training_->options.accept_day) {}

  void Run() {
    if (const DataFile* stream = FindStream(job_->data().files)) {
      Refuse("--train: ", Quoted{stream->path},
             " is a stream, and `daily` needs files, to know which it has finished");
    }
    CheckEpochPlan(job_->data(), {.end_day = true});
    try {
      TrainDays();
    } catch (const Error&) {
      SaveStamps(/*is_finished=*/false);
      throw;
    }
    SaveStamps(/*is_finished=*/true);
  }

 private:
  void TrainDays() {
    if (manifest_->has_position()) FinishInterruptedDay();
    queue_.Survey();
    while (const std::optional<Day> day = queue_.Next()) TrainDay(*day, /*carries_on=*/false);
    if (queue_.skipped() > 0) {
      training_->job.Say(StrCat("Skipped ", queue_.skipped(),
                                " of the files: the model has been trained on their contents."));
    }
    if (has_trained_) return;
    Require(training_->model.weights->run().step > 0 || SavedModel::Exists(LocalFileSystem(), out_),
            "--train: the files hold no examples");
    job_->CatchUp(queue_.has_revised());
  }

  void FinishInterruptedDay() {
    if (const std::optional<Day> day = queue_.FindInterrupted()) {
      return TrainDay(*day, /*carries_on=*/true);
    }
    const bool keeps = training_->options.keep_partial_day;
    Require(
        keeps || manifest_->begun_log().empty(), out_,
        " holds an unfinished run of `train`; finish it with --resume, or give --keep_partial_day");
    Require(keeps, out_,
            " has been trained on part of a file that is now gone or changed. `hedgerow rollback "
            "--day` takes that part back, and --keep_partial_day goes on with it");
    queue_.DropInterrupted();
  }

  void TrainDay(Day day, bool carries_on) {
    const std::vector<DataFile> files = day.Files();
    const int64_t days = checkpoint::DaysOf(*manifest_);
    training_->job.Say(StrCat(day.late ? "More of day " : "Day ",
                              day.late ? std::max<int64_t>(days, 1) : days + 1, ": ",
                              Printable(DescribeFiles(files))));
    const proto::DayFigures earlier = day.figures;
    training_->before_save = [&](const TrainProgress& now, const std::optional<EvalReport>& seen) {
      day.figures = AddToFigures(earlier, now.examples, seen, now.loss);
      *manifest_->mutable_open_day() = day.Describe();
    };
    const TrainingSummary& summary = training_->summary;
    const int64_t examples_before = summary.examples;
    if (day.late) SetDayEnded(*training_->model.weights, false);
    try {
      job_->Train(files, {.end_day = !day.late}, carries_on);
    } catch (const InputError&) {
      // A file that was cut meanwhile ends in half a line, which is not the cause.
      for (const DayPart& part : day.parts) part.RequireUncut(LocalFileSystem());
      throw;
    }
    training_->before_save = nullptr;
    if (day.late) SetDayEnded(*training_->model.weights, true);
    day.figures = AddToFigures(earlier, summary.examples - examples_before,
                               summary.result.progressive, summary.result.loss);
    // Only the leader has progressive validation.
    Cluster& ranks = training_->job.ranks();
    ranks.Together([&] {
      if (ranks.leads()) RequireUsual(day);
    });
    RememberFigures(day.figures, day.late, *manifest_);
    queue_.Finish(day);
    // A kill must not leave a day whose edits cannot be told. A first day has no folder before.
    SaveStamps(/*is_finished=*/false);
    job_->Commit();
    SaveStamps(/*is_finished=*/false);
    has_trained_ = true;
  }

  void RequireUsual(const Day& day) {
    const std::optional<std::string> anomaly = FindAnomaly(day.figures, *manifest_);
    if (!anomaly) return;
    const std::string text = StrCat(DescribeFiles(day.Files()), ": this day has ", *anomaly);
    if (std::exchange(accepts_, false)) return training_->job.Warn(text + ". It is accepted.");
    training_->writer->UndoUnfinished();
    Refuse(text, ". It is neither kept nor exported; mend or remove its log, or give --accept_day");
  }

  // The model opens without them, so a full disk here does not fail the job.
  void SaveStamps(bool is_finished) {
    Job& job = training_->job;
    try {
      if (job.ranks().leads() && SavedModel::Exists(LocalFileSystem(), out_))
        queue_.SaveStamps(is_finished);
    } catch (const Error& error) {
      job.Warn(StrCat("Warning: the next run will read the old logs again: ", error.what()));
    }
  }

  TrainingJob* job_;
  Training* training_;
  std::string out_;
  proto::Manifest* manifest_;
  DayQueue queue_;
  bool accepts_;
  bool has_trained_ = false;
};

// Makes the state of a job that has failed after some steps one that can be used and trained on.
void Salvage(ModelState& model, const TrainOptions& options, bool is_daily) {
  if (is_daily && SavedModel::Exists(LocalFileSystem(), options.out)) {
    model.Take(SavedModel(LocalFileSystem(), options.out));
    model.program = std::make_shared<Program>(ProgramOf(model.manifest.program(), options.out));
    return;
  }
  if (is_daily || !model.manifest.begun_log().empty()) GiveUpRun(model.manifest);
  model.manifest.clear_position();
  model.manifest.clear_open_day();
}

TrainResult RunTraining(ModelState& model, const Data& data, TrainOptions options, RunOptions run,
                        bool is_daily) {
  OptionSet declared;
  Declare(declared, model.options);
  DeclareTrain(declared, options, run, is_daily);
  declared.Check();

  ModelState next = model;
  const auto adopt = [&] {
    next.options = {};
    model = std::move(next);
  };
  Job job(run);
  std::optional<TrainingJob> training;
  TrainResult result;
  try {
    job.Run([&] {
      training.emplace(job, next, data, options, is_daily);
      if (is_daily) {
        DailyLoop(*training).Run();
      } else {
        training->TrainAll();
        // The save comes first, so that neither a closed pipe nor a bad line of `eval` can cost it.
        training->Commit();
      }
      result = training->Finish();
    });
  } catch (...) {
    if (model.is_kept && training && training->training().has_stepped && next.weights) {
      Salvage(next, options, is_daily);
      adopt();
    }
    throw;
  }
  adopt();
  return result;
}

}  // namespace

TrainResult Train(ModelState& model, const Data& data, const TrainOptions& options,
                  const RunOptions& run) {
  RefuseGiven({{"keep_partial_day", options.keep_partial_day}, {"accept_day", options.accept_day}},
              "is for `daily`");
  return RunTraining(model, data, options, run, /*is_daily=*/false);
}

TrainResult Daily(ModelState& model, const Data& data, const TrainOptions& options,
                  const RunOptions& run) {
  Require(!options.out.empty(), "`daily` needs --out");
  Require(data.files() != nullptr, "`daily` needs files, to know which it has finished");
  RefuseGiven({{"resume", !options.resume.empty()},
               {"epochs", options.epochs.has_value()},
               {"holdout", options.holdout.has_value()},
               {"end_day", options.end_day.has_value()},
               {"day_per_file", options.day_per_file.has_value()},
               {"patience", options.patience.has_value()},
               {"stop_on", !options.stop_on.empty()},
               {"log", !options.log.empty()},
               {"tensorboard", !options.tensorboard.empty()},
               {"report", !options.report.empty()},
               {"cache", !data.files()->cache.empty()}},
              "is for `train`");
  return RunTraining(model, data, options, run, /*is_daily=*/true);
}

}  // namespace hedgerow::jobs
