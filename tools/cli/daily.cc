#include <gflags/gflags.h>

#include "framework/base/error.h"
#include "framework/checkpoint/manifest_file.h"
#include "jobs/logs/day_figures.h"
#include "jobs/logs/day_queue.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/ranks.h"
#include "tools/cli/training_job.h"

DEFINE_bool(keep_partial_day, false,
            "Go on even if a file of an interrupted day is gone or changed.");
DEFINE_bool(accept_day, false,
            "Keep the next day whose loss or calibration is far from that of the days before.");

namespace hedgerow::cli {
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

class DailyJob {
 public:
  explicit DailyJob(const std::string& program)
      : job_(program, TrainingJob::Kind::kDaily),
        state_(&job_.state()),
        queue_(job_.data(), FLAGS_out, state_->manifest) {}

  void Run() {
    if (const DataFile* stream = FindStream(job_.data().files)) {
      Refuse("--train: ", Quoted{stream->path},
             " is a stream, and `daily` needs files, to know which it has finished");
    }
    CheckCourse(job_.data(), {.end_day = true});
    try {
      TrainDays();
    } catch (const Error&) {
      SaveStamps();
      throw;
    }
    SaveStamps();
    job_.Report();
  }

 private:
  void TrainDays() {
    if (state_->manifest.has_position()) FinishInterruptedDay();
    queue_.Survey();
    while (const std::optional<Day> day = queue_.Next()) TrainDay(*day, /*carries_on=*/false);
    if (queue_.skipped() > 0) {
      Note(StrCat("Skipped ", queue_.skipped(),
                  " of the files: the model has been trained on their contents."));
    }
    if (has_trained_) return;
    Require(state_->model->run().step > 0 || SavedModel::Exists(LocalFileSystem(), FLAGS_out),
            "--train: the files hold no examples");
    job_.CatchUp(queue_.has_revised());
  }

  void FinishInterruptedDay() {
    if (const std::optional<Day> day = queue_.FindInterrupted()) {
      return TrainDay(*day, /*carries_on=*/true);
    }
    Require(
        FLAGS_keep_partial_day || state_->manifest.begun_log().empty(), FLAGS_out,
        " holds an unfinished run of `train`; finish it with --resume, or give --keep_partial_day");
    Require(FLAGS_keep_partial_day, FLAGS_out,
            " has been trained on part of a file that is now gone or changed. `hedgerow rollback "
            "--day` takes that part back, and --keep_partial_day goes on with it");
    queue_.DropInterrupted();
  }

  void TrainDay(Day day, bool carries_on) {
    proto::Manifest& manifest = state_->manifest;
    const std::vector<DataFile> files = day.Files();
    const int64_t days = checkpoint::DaysOf(manifest);
    Note(StrCat(day.late ? "More of day " : "Day ",
                day.late ? std::max<int64_t>(days, 1) : days + 1, ": ",
                Printable(DescribeFiles(files))));
    const proto::DayFigures earlier = day.figures;
    state_->before_save = [&](const TrainProgress& now, const std::optional<EvalReport>& measured) {
      day.figures = AddToFigures(earlier, now.examples, measured, now.loss);
      *manifest.mutable_open_day() = day.Describe();
    };
    const int64_t examples_before = state_->summary.examples;
    if (day.late) SetDayEnded(*state_->model, false);
    try {
      job_.Train(files, {.end_day = !day.late}, carries_on);
    } catch (const InputError&) {
      // A cut leaves half a line, which is not the cause.
      for (const DayPart& part : day.parts) part.RequireUncut(LocalFileSystem());
      throw;
    }
    state_->before_save = nullptr;
    if (day.late) SetDayEnded(*state_->model, true);
    const EpochResult& result = state_->summary.result;
    day.figures = AddToFigures(earlier, state_->summary.examples - examples_before,
                               result.progressive, result.loss);
    // Only the leader has progressive validation.
    Ranks().Together([&] {
      if (Ranks().leads()) RequireUsual(day);
    });
    RememberFigures(day.figures, day.late, manifest);
    queue_.Finish(day);
    job_.Commit();
    has_trained_ = true;
  }

  void RequireUsual(const Day& day) {
    const std::optional<std::string> anomaly = FindAnomaly(day.figures, state_->manifest);
    if (!anomaly) return;
    const std::string text = StrCat(DescribeFiles(day.Files()), ": this day has ", *anomaly);
    if (std::exchange(accepts_, false)) return Note(text + ". It is accepted.");
    if (state_->writer) state_->writer->UndoUnfinished();
    Refuse(text, ". It is neither kept nor exported; mend or remove its log, or give --accept_day");
  }

  // Stamps only save time, so a full disk is no failure here.
  void SaveStamps() {
    try {
      if (Ranks().leads() && SavedModel::Exists(LocalFileSystem(), FLAGS_out)) queue_.SaveStamps();
    } catch (const Error& error) {
      Note(StrCat("Warning: the next run will read the old logs again: ", error.what()));
    }
  }

  TrainingJob job_;
  TrainingState* state_;
  DayQueue queue_;
  bool accepts_ = FLAGS_accept_day;
  bool has_trained_ = false;
};

void Daily(const Operands& operands) { DailyJob(operands[0]).Run(); }

HEDGEROW_COMMAND(
    Group::kComputing, "daily", {"PROGRAM"},
    "Train a model on the rows of its logs that it has not seen, day by day. Safe to repeat.",
    "daily ctr_dnn --train=logs --out=model --export=serving --deltas=6", {"train", "out"},
    TrainingFlags({"keep_partial_day", "accept_day"}), &Daily);

}  // namespace
}  // namespace hedgerow::cli
