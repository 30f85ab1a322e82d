#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "jobs/metrics/patience.h"
#include "tools/cli/evaluation.h"
#include "tools/cli/monitor/monitor.h"
#include "tools/cli/progress.h"
#include "tools/cli/save_interval.h"
#include "tools/cli/training/scratch_model.h"
#include "tools/cli/training/summary.h"

namespace hedgerow::cli {

// What lasts from one run of a job to the next.
struct TrainingState {
  std::optional<ModelWriter> writer;
  // What the next save holds beside the variables: at first, the resumed model's.
  proto::Manifest manifest;
  std::unique_ptr<Trainer> trainer;
  std::optional<Evaluation> evaluation;
  std::unique_ptr<Model> model;
  std::optional<Monitor> monitor;
  TrainingSummary summary;
  // Under --patience, the model as it is now competes with the epochs to come.
  bool is_contender = false;
  // Called before each save in the middle of a run, with what the run has measured so far.
  std::function<void(const TrainProgress&, const std::optional<EvalReport>&)> before_save;
};

// The epochs over one list of files, with all that happens between their steps.
//
// Under --patience, the best epoch so far waits on disk: in --out, as an unfinished model at the
// start of the next epoch. Nothing worse is saved over it, so resuming repeats the epochs since.
class TrainingRun {
 public:
  // `patience` is 0 for none. Refuses one that cannot be applied.
  TrainingRun(TrainingState& state, Dataset source, const Course& course, int64_t patience,
              bool carries_on);

  // Whether it has anything to save or remove before the process ends.
  bool saves() const { return state_->writer || scratch_; }

  // Leaves the state with the last epoch's model, or the best one's. Once `stop` is true it saves,
  // and throws an Error.
  void Train(SaveInterval& interval, const std::atomic<bool>* stop);

 private:
  TrainProgress TrainEpochs(SaveInterval& interval);
  void AfterStep(const TrainProgress& progress, SaveInterval& interval);
  // Returns whether to go on.
  bool AfterEpoch(const TrainProgress& progress);
  // Nothing if it fails, and the run can do without.
  std::optional<EvalReport> Evaluate(const TrainProgress& progress);
  void Judge(const TrainProgress& progress);
  void RestoreBest();
  // Does nothing while a better model is saved.
  void SaveUnfinished(const TrainProgress& progress);
  void Save(ModelWriter& writer, const TrainProgress& progress);
  [[noreturn]] void Stop(const TrainProgress& progress);

  TrainingState* state_;
  Dataset source_;
  Course course_;
  proto::Position position_;
  ProgressiveValidation validation_;
  ProgressDisplay display_;
  // The model at the start is the one to beat.
  bool has_baseline_;
  bool evaluates_epochs_;
  Removal shrunk_before_;
  // Of the last epoch that has ended.
  EpochResult last_;

  std::optional<Patience> patience_;
  std::optional<EpochResult> best_;
  // The last save lies beside the folder's finished model.
  bool is_draft_ = false;
  // In place of --out, if more than its result is wanted of the best epoch.
  std::optional<ScratchModel> scratch_;
};

}  // namespace hedgerow::cli
