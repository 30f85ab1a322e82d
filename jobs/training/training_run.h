#pragma once

#include "jobs/metrics/patience.h"
#include "jobs/setup/evaluation.h"
#include "jobs/setup/model_state.h"
#include "jobs/training/monitor.h"
#include "jobs/training/pacing.h"

namespace hedgerow::jobs {

// What the runs of one job share. `train` has one run, and `daily` one for each day.
struct Training {
  Job& job;
  const TrainOptions& options;
  ModelState& model;
  SaveInterval interval{options.save_every};
  std::optional<ModelWriter> writer = {};
  std::unique_ptr<Trainer> trainer = {};
  std::optional<EvalSet> eval = {};
  std::optional<Monitor> monitor = {};
  TrainingSummary summary = {};
  // Under `patience`, the model as it is now competes with the epochs to come.
  bool is_contender = false;
  bool has_stepped = false;
  // The held-out share is the program's, and is trained on once it has chosen the best epoch.
  bool ends_on_all = false;
  // Called before each save in the middle of a run, with what the run has measured so far.
  std::function<void(const TrainProgress&, const std::optional<EvalReport>&)> before_save = {};

  // Measures the columns' importance if a report wants it, unless that is done.
  void Explain();
};

// The epochs over one list of files, with all that happens between their steps.
//
// Under `patience`, the best epoch so far waits on disk: in `out`, as an unfinished model at the
// start of the next epoch. Nothing worse is saved over it, so resuming repeats the epochs since.
class TrainingRun {
 public:
  // `patience` is 0 for none. Refuses one that cannot be applied.
  TrainingRun(Training& training, Dataset data, const EpochPlan& plan, int64_t patience,
              bool carries_on);

  // Leaves the last epoch's model, or the best one's. If the job is cancelled it saves, and throws.
  void Train();

 private:
  bool saves() const { return training_->writer || scratch_; }
  // One that wants each epoch's evaluation.
  bool has_callback() const { return job_->run().on_progress && job_->run().evaluates_epochs; }
  Model& weights() const { return *training_->model.weights; }

  TrainProgress TrainEpochs();
  void AfterStep(const TrainProgress& progress);
  // Returns whether to go on.
  bool AfterEpoch(const TrainProgress& progress);
  // It leaves no result if it fails and the run can do without.
  void Evaluate(const TrainProgress& progress);
  void Judge(const TrainProgress& progress);
  void RestoreBest();
  void EndOnAll();
  // Does nothing while a better model is saved.
  void SaveUnfinished(const TrainProgress& progress);
  void Save(ModelWriter& writer, const TrainProgress& progress);
  std::string WhereTheBestIs() const;
  [[noreturn]] void Stop(const TrainProgress& progress);

  Training* training_;
  Job* job_;
  Dataset data_;
  EpochPlan plan_;
  proto::Position position_;
  ProgressiveValidation validation_;
  ProgressMeter meter_;
  // The model at the start is the one to beat.
  bool has_baseline_;
  bool evaluates_epochs_ = false;
  Removal shrunk_before_;
  // Of the last epoch that has ended.
  EpochResult last_;
  std::optional<Patience> patience_;
  std::optional<EpochResult> best_;
  // The last save lies beside the folder's finished model.
  bool is_draft_ = false;
  // These stand in for `out`, if more than its metrics is wanted of the best epoch.
  std::optional<ScratchFolder> scratch_;
  std::optional<ModelWriter> scratch_writer_;
};

}  // namespace hedgerow::jobs
