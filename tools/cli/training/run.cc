#include "tools/cli/training/run.h"

#include "framework/base/error.h"
#include "framework/profile/profile.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/ranks.h"
#include "tools/cli/report.h"
#include "tools/cli/training/position.h"

namespace hedgerow::cli {
namespace {

std::string WhereTheBestIs(const EpochResult& best) {
  return StrCat("the best epoch so far, number ", best.epoch, ", is saved in ",
                Printable(FLAGS_out));
}

}  // namespace

TrainingRun::TrainingRun(TrainingState& state, Dataset source, const Course& course,
                         int64_t patience, bool carries_on)
    : state_(&state),
      source_(std::move(source)),
      course_(course),
      validation_(state.trainer->prediction(), state.monitor.has_value()),
      display_(course.epochs, carries_on, validation_),
      has_baseline_(patience > 0 && (course.first_epoch > 0 || state.is_contender) &&
                    source_.start.file + source_.start.examples == 0),
      evaluates_epochs_(state.evaluation && (patience > 0 || state.monitor) &&
                        (course.epochs > 1 || has_baseline_)),
      shrunk_before_(state.summary.result.shrunk) {
  CheckCourse(source_, course);
  Require(patience == 0 || state.evaluation,
          WasGiven("patience") ? "--patience" : "the resumed run has --patience, which",
          " needs --eval or --holdout, to compare the epochs on");
  if (state.writer) position_ = DescribeRun(source_, course, patience);
  if (patience > 0) patience_.emplace(patience);
  if (patience > 0 && !evaluates_epochs_) {
    Note("Warning: --patience has no effect on one epoch; give the most to try with --epochs.");
  }
  if (!evaluates_epochs_) return;
  if (const DataFile* stream = FindStream(state.evaluation->data().files)) {
    Require(!patience_, "--patience reads --eval after each epoch, but ", Quoted{stream->path},
            " is a stream");
    Note("--eval is a stream, so it is measured only after the last epoch.");
    evaluates_epochs_ = false;
  }
  if (patience_ && !state.writer && (WasGiven("export") || course.end_day)) {
    Require(Ranks().alone(),
            "--patience needs --out here, where the ranks can keep the best epoch");
    scratch_.emplace();
  }
}

void TrainingRun::Train(SaveInterval& interval, const std::atomic<bool>* stop) {
  source_.stop = stop;
  if (has_baseline_) {
    TrainProgress start;
    start.epoch = course_.first_epoch;
    AfterEpoch(start);
  }
  const TrainProgress progress = TrainEpochs(interval);
  if (!progress.finished) Stop(progress);

  TrainingSummary& summary = state_->summary;
  summary.examples += progress.examples;
  summary.seconds += display_.Seconds();
  summary.epochs = progress.epoch;
  summary.chose_best = patience_.has_value();
  summary.result = best_.value_or(last_);
  if (summary.result.epoch != last_.epoch) RestoreBest();
  // The model then has the id of one that was saved only once.
  if (best_ && state_->writer) state_->writer->StartAfresh();
  state_->manifest.clear_position();
  if (course_.end_day && !course_.day_per_file) {
    summary.result.shrunk += EndDays(*state_->model);
    summary.result.keys = state_->model->keys();
    summary.result.evaluation.reset();
  }
}

TrainProgress TrainingRun::TrainEpochs(SaveInterval& interval) {
  Course steps = course_;
  // It is the best epoch's day that ends.
  steps.end_day = false;
  interval.Restart();
  try {
    return state_->trainer->Train(
        *state_->model, source_, steps, [&](const TrainProgress& now) { AfterStep(now, interval); },
        {&validation_, [&](const TrainProgress& now) { return AfterEpoch(now); }});
  } catch (const Error&) {
    const bool stopped = source_.stop != nullptr && *source_.stop;
    if (stopped || !best_ || !state_->writer) throw;
    RethrowWithContext(WhereTheBestIs(*best_) + ", but training failed");
  }
}

void TrainingRun::AfterStep(const TrainProgress& progress, SaveInterval& interval) {
  display_.Update(progress);
  if (state_->monitor && state_->monitor->CountStep()) {
    const bool on_cpu = state_->trainer->plan().gpus == nullptr;
    state_->monitor->NoteTraining(*state_->model, on_cpu, progress.epoch + 1, progress,
                                  display_.Seconds(), validation_.TakeRecent());
  }
  if (!interval.IsDue(state_->model->run().step)) return;
  SaveUnfinished(progress);
  interval.Restart();
}

bool TrainingRun::AfterEpoch(const TrainProgress& progress) {
  Model& model = *state_->model;
  last_ = {progress.epoch, progress.loss,  validation_.SoFar(),
           model.keys(),   shrunk_before_, model.evicted()};
  last_.shrunk += progress.shrunk;
  if (state_->monitor) {
    state_->monitor->NoteTraining(model, true, progress.epoch, progress, display_.Seconds(),
                                  validation_.TakeRecent());
  }
  // With no choice to make, the last epoch is saved before it is measured.
  if (!evaluates_epochs_ || (progress.epoch == course_.epochs && !best_)) return true;
  display_.Aside([&] {
    last_.evaluation = Evaluate(progress);
    if (!last_.evaluation) return;
    if (state_->monitor) state_->monitor->NoteEvaluation(*last_.evaluation);
    if (patience_) Judge(progress);
    Note(StrCat(progress.epoch > 0 ? StrCat("Epoch ", progress.epoch) : "The resumed model", ": ",
                BriefText(*last_.evaluation),
                best_ && best_->epoch == progress.epoch ? " (best so far)" : ""));
  });
  return !patience_ || !patience_->HasRunOut(progress.epoch);
}

std::optional<EvalReport> TrainingRun::Evaluate(const TrainProgress& progress) {
  std::optional<EvalReport> report;
  try {
    report = state_->evaluation->Run(*state_->model, source_.stop);
  } catch (const std::exception& error) {
    if (patience_) {
      SaveUnfinished(progress);
      RethrowWithContext(StrCat("evaluating epoch ", progress.epoch));
    }
    // The last evaluation reports it again, once the model is safe.
    Note(StrCat("Warning: training goes on without evaluating its epochs: ", error.what()));
    evaluates_epochs_ = false;
  }
  if (source_.IsStopped(Ranks())) Stop(progress);
  return report;
}

void TrainingRun::Judge(const TrainProgress& progress) {
  const EvalReport& report = *last_.evaluation;
  if (!best_ && !report.auc && state_->evaluation->ranks()) {
    Note("The AUC is undefined, as all labels are equal, so --patience goes by the loss.");
  }
  if (!patience_->Judge(progress.epoch, report)) return;
  if (saves() && progress.epoch < course_.epochs) {
    Save(state_->writer ? *state_->writer : scratch_->writer(), progress);
  }
  best_ = last_;
}

void TrainingRun::RestoreBest() {
  if (!saves()) return;
  const Timed timed(Stage::kLoad);
  const SavedModel saved =
      is_draft_ ? SavedModel::Draft(LocalFileSystem(), FLAGS_out).value()
                : SavedModel(LocalFileSystem(), scratch_ ? scratch_->path() : FLAGS_out);
  // One at a time, so that memory holds a single model.
  state_->model.reset();
  state_->model = std::make_unique<Model>(state_->trainer->plan().graph, saved.run().seed, Ranks());
  saved.LoadInto(state_->model->scope(), SavedModel::Parts::kAll);
  state_->model->run() = saved.run();
  DropStartingRows(*state_->model);
}

void TrainingRun::SaveUnfinished(const TrainProgress& progress) {
  if (state_->writer && !best_) Save(*state_->writer, progress);
}

void TrainingRun::Save(ModelWriter& writer, const TrainProgress& progress) {
  const Timed timed(Stage::kSave);
  proto::Manifest& manifest = state_->manifest;
  manifest.clear_position();
  if (position_.file_size() > 0) *manifest.mutable_position() = WithPlace(position_, progress);
  state_->model->Settle();
  if (state_->before_save) state_->before_save(progress, validation_.SoFar());
  is_draft_ =
      writer.Save(manifest, state_->model->run(), state_->model->scope(), SaveKind::kUnfinished)
          .draft;
}

void TrainingRun::Stop(const TrainProgress& progress) {
  SaveUnfinished(progress);
  std::string text = StrCat("stopped by a signal after step ", state_->model->run().step);
  if (!state_->writer) throw Error(text);
  text += best_ ? "; " + WhereTheBestIs(*best_) : ", and saved in " + Printable(FLAGS_out);
  if (is_draft_) text += ", beside the finished model, which stays until --resume ends this run";
  throw Error(text);
}

}  // namespace hedgerow::cli
