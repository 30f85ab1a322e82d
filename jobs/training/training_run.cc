#include "jobs/training/training_run.h"

#include "framework/profile/profile.h"
#include "jobs/metrics/metrics_text.h"
#include "jobs/training/resuming.h"

namespace hedgerow::jobs {

namespace {

// Null for the default.
const MetricField* StopMetric(const Training& training) {
  const std::string& chosen = training.model.manifest.settings().stop_on();
  if (!chosen.empty()) return &MetricNamed(chosen);
  const std::optional<TrainDesc>& train = training.model.program->train;
  if (!train || train->stop_on.empty()) return nullptr;
  return WithContext(StrCat(train->location, ": 'stop_on'"),
                     [&] { return &MetricNamed(train->stop_on); });
}

}  // namespace

void Training::Explain() {
  if (eval && !options.report.empty() && !summary.importance)
    summary.importance = eval->Explain(job, *model.program, *model.weights);
}

TrainingRun::TrainingRun(Training& training, Dataset data, const EpochPlan& plan, int64_t patience,
                         bool carries_on)
    : training_(&training),
      job_(&training.job),
      data_(std::move(data)),
      plan_(plan),
      validation_(training.trainer->prediction(), training.monitor.has_value()),
      meter_(job_->run(), plan.epochs, carries_on, validation_),
      has_baseline_(patience > 0 && (plan.first_epoch > 0 || training.is_contender) &&
                    data_.start.file + data_.start.examples == 0),
      shrunk_before_(training.summary.result.shrunk) {
  CheckEpochPlan(data_, plan);
  Require(patience == 0 || training.eval,
          training.options.patience ? "--patience" : "the resumed run has --patience, which",
          " needs --eval or --holdout, to compare the epochs on");
  if (training.writer) position_ = DescribeRun(data_, plan, patience);
  if (training.writer && training.ends_on_all) position_.set_ends_on_all(true);
  if (patience > 0) patience_.emplace(patience, StopMetric(training));
  Require(patience > 0 || training.options.stop_on.empty(), "--stop_on needs --patience");
  const bool compares = plan.epochs > 1 || has_baseline_;
  evaluates_epochs_ =
      training.eval && (has_callback() || (compares && (patience_ || training.monitor)));
  if (patience_ && !compares) {
    job_->Warn(
        "Warning: --patience has no effect on one epoch; give the most to try with --epochs.");
  }
  if (!evaluates_epochs_) return;
  if (const DataFile* stream = FindStream(training.eval->data().files)) {
    Require(!patience_, "--patience reads --eval after each epoch, but ", Quoted{stream->path},
            " is a stream");
    job_->Say("--eval is a stream, so it is measured only after the last epoch.");
    evaluates_epochs_ = false;
  }
  const bool needs_weights =
      training.model.is_kept || !training.options.export_to.empty() || plan.end_day;
  if (patience_ && !training.writer && needs_weights) {
    Require(job_->ranks().alone(),
            "--patience needs --out here, where the ranks can keep the best epoch");
    scratch_writer_.emplace(LocalFileSystem(), scratch_.emplace().path());
  }
}

void TrainingRun::Train() {
  if (saves() && job_->run().on_unsaved_work) job_->run().on_unsaved_work(true);
  if (has_baseline_) {
    TrainProgress start;
    start.epoch = plan_.first_epoch;
    AfterEpoch(start);
  }
  const TrainProgress progress = TrainEpochs();
  if (!progress.finished) Stop(progress);
  TrainingSummary& summary = training_->summary;
  summary.examples += progress.examples;
  summary.seconds += meter_.Seconds();
  summary.epochs = progress.epoch;
  if (patience_) summary.stopped_on = &patience_->metric();
  summary.result = best_.value_or(last_);
  if (summary.result.epoch != last_.epoch) RestoreBest();
  if (training_->ends_on_all && best_ && saves()) EndOnAll();
  DropStartingRows(weights());
  // The next save is then a full one, with the id of a model that was saved only once.
  if (best_ && training_->writer) training_->writer->StartAfresh();
  if (scratch_) training_->model.last_save.reset();
  training_->model.manifest.clear_position();
  if (plan_.end_day && !plan_.day_per_file) {
    summary.result.shrunk += EndDays(weights());
    summary.result.keys = weights().keys();
    summary.result.evaluation.reset();
  }
}

TrainProgress TrainingRun::TrainEpochs() {
  EpochPlan steps = plan_;
  // It is the best epoch's day that ends.
  steps.end_day = false;
  steps.goes_on = true;
  training_->interval.Restart();
  try {
    return training_->trainer->Train(
        weights(), data_, steps, [&](const TrainProgress& now) { AfterStep(now); },
        {&validation_, [&](const TrainProgress& now) { return AfterEpoch(now); }});
  } catch (const Error&) {
    const bool stopped = data_.stop != nullptr && *data_.stop;
    if (stopped || !best_ || !training_->writer) throw;
    RethrowWithContext(WhereTheBestIs() + ", but training failed");
  }
}

void TrainingRun::AfterStep(const TrainProgress& progress) {
  training_->has_stepped = training_->model.is_unsaved = true;
  const uint64_t step = weights().run().step;
  meter_.AfterStep(progress, step);
  if (training_->monitor && training_->monitor->CountStep()) {
    const bool on_cpu = training_->trainer->plan().gpus == nullptr;
    training_->monitor->NoteTraining(weights(), on_cpu, progress.epoch + 1, progress,
                                     meter_.Seconds(), validation_.TakeRecent());
  }
  if (!training_->interval.IsDue(step, job_->ranks())) return;
  SaveUnfinished(progress);
  training_->interval.Restart();
}

bool TrainingRun::AfterEpoch(const TrainProgress& progress) {
  Model& model = weights();
  last_ = {progress.epoch, progress.loss,  validation_.SoFar(),
           model.keys(),   shrunk_before_, model.evicted()};
  last_.shrunk += progress.shrunk;
  if (training_->monitor) {
    training_->monitor->NoteTraining(model, true, progress.epoch, progress, meter_.Seconds(),
                                     validation_.TakeRecent());
  }
  // If no choice or callback waits for it, the last epoch is saved before it is measured.
  if (evaluates_epochs_ && (progress.epoch < plan_.epochs || best_ || has_callback())) {
    meter_.Aside([&] { Evaluate(progress); });
  }
  meter_.AfterEpoch(progress, model.run().step, last_.evaluation);
  return !patience_ || !patience_->HasRunOut(progress.epoch);
}

void TrainingRun::Evaluate(const TrainProgress& progress) {
  // A run that has nothing left to do or to choose goes on to its save, whatever happens here.
  const bool is_finished = progress.epoch == plan_.epochs && !best_;
  try {
    last_.evaluation = training_->eval->Measure(weights());
  } catch (const std::exception& error) {
    if (patience_ && !is_finished) {
      SaveUnfinished(progress);
      RethrowWithContext(StrCat("evaluating epoch ", progress.epoch));
    }
    // The last evaluation reports it again, once the model is safe.
    job_->Warn(StrCat("Warning: training goes on without evaluating its epochs: ", error.what()));
    evaluates_epochs_ = false;
  }
  if (data_.IsStopped(job_->ranks())) {
    if (!is_finished) Stop(progress);
    last_.evaluation.reset();
  }
  if (!last_.evaluation) return;
  if (training_->monitor) training_->monitor->NoteEvaluation(*last_.evaluation);
  if (patience_) Judge(progress);
  job_->Say(StrCat(progress.epoch > 0 ? StrCat("Epoch ", progress.epoch) : "The resumed model",
                   ": ", BriefText(*last_.evaluation),
                   best_ && best_->epoch == progress.epoch ? " (best so far)" : ""));
}

void TrainingRun::Judge(const TrainProgress& progress) {
  const EvalReport& report = *last_.evaluation;
  if (!best_ && !report.auc && training_->eval->ranks() && StopMetric(*training_) == nullptr) {
    job_->Warn("The AUC is undefined, as all labels are equal, so --patience goes by the loss.");
  }
  try {
    if (!patience_->Judge(progress.epoch, report)) return;
  } catch (const InputError&) {
    if (progress.epoch < plan_.epochs) SaveUnfinished(progress);
    throw;
  }
  if (saves() && progress.epoch < plan_.epochs) {
    Save(training_->writer ? *training_->writer : *scratch_writer_, progress);
  }
  best_ = last_;
}

void TrainingRun::RestoreBest() {
  if (!saves()) return;
  const Timed timed(Stage::kLoad);
  const std::string folder = scratch_ ? scratch_->path() : training_->options.out;
  const SavedModel saved = is_draft_ ? SavedModel::Draft(LocalFileSystem(), folder).value()
                                     : SavedModel(LocalFileSystem(), folder);
  // The old weights go first, so that memory holds a single model.
  training_->model.weights.reset();
  training_->model.weights =
      LoadModel(*job_, saved, training_->trainer->plan().graph, SavedModel::Parts::kAll);
}

// The held-out examples need about as long as the moving average spans to enter the model. Nothing
// is saved meanwhile, so a run that is cut short repeats these epochs.
void TrainingRun::EndOnAll() {
  constexpr int64_t kBestPerLast = 5;
  training_->Explain();
  TrainingSummary& summary = training_->summary;
  summary.last_epochs = 1 + best_->epoch / kBestPerLast;
  Dataset all = data_;
  all.start = {};
  all.sampling.holdout = 0;
  EpochPlan plan = plan_;
  plan.end_day = false;
  plan.first_epoch = best_->epoch;
  plan.epochs = best_->epoch + summary.last_epochs;
  const double before = meter_.Seconds();
  const TrainProgress progress =
      training_->trainer->Train(weights(), all, plan, [](const TrainProgress&) {});
  if (!progress.finished) Stop(progress);
  summary.examples += progress.examples;
  summary.seconds += meter_.Seconds() - before;
  summary.result.keys = weights().keys();
}

void TrainingRun::SaveUnfinished(const TrainProgress& progress) {
  if (training_->writer && !best_) Save(*training_->writer, progress);
}

void TrainingRun::Save(ModelWriter& writer, const TrainProgress& progress) {
  proto::Manifest& manifest = training_->model.manifest;
  manifest.clear_position();
  if (position_.file_size() > 0) *manifest.mutable_position() = WithPlace(position_, progress);
  weights().Settle();
  if (training_->before_save) training_->before_save(progress, validation_.SoFar());
  is_draft_ = training_->model.SaveWith(writer, SaveKind::kUnfinished).draft;
}

std::string TrainingRun::WhereTheBestIs() const {
  return StrCat("the best epoch so far, number ", best_->epoch, ", is saved in ",
                Printable(training_->options.out));
}

void TrainingRun::Stop(const TrainProgress& progress) {
  SaveUnfinished(progress);
  std::string text = StrCat("stopped by a signal after step ", weights().run().step);
  if (!training_->writer) throw Error(text);
  text += best_ ? "; " + WhereTheBestIs() : ", and saved in " + Printable(training_->options.out);
  if (is_draft_) text += ", beside the finished model, which stays until --resume ends this run";
  throw Error(text);
}

}  // namespace hedgerow::jobs
