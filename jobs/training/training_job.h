#pragma once

#include "jobs/export/serving_export.h"
#include "jobs/training/schedule.h"
#include "jobs/training/training_run.h"

namespace hedgerow::jobs {

// What `train` and `daily` share: a model in training, with its folders and its evaluation.
class TrainingJob {
 public:
  // Checks all that it can before it loads any weights. `train` first takes the model of `resume`,
  // and `daily` that of `out`, if there is one. The references must outlive this object.
  TrainingJob(Job& job, ModelState& model, const Data& data, const TrainOptions& options,
              bool is_daily);

  const Dataset& data() const { return data_; }
  Training& training() { return training_; }

  // The run of `train`: from the saved position if the resumed run is unfinished and was on the
  // same files, and otherwise from their start.
  void TrainAll();
  // From the saved position if it `carries_on`.
  void Train(const std::vector<DataFile>& files, EpochPlan plan, bool carries_on);

  // Exports and saves the model, as far as the options ask.
  void Commit(SaveKind kind = SaveKind::kFinished);
  // For a job that has trained on nothing. Commits if its settings are new, if the manifest has
  // been `revised`, or if the export is behind the model, as it is after a failed export.
  void CatchUp(bool revised);
  // Evaluates, reports all training so far, and completes the logs and the report page.
  TrainResult Finish();

 private:
  void OpenFolders(const Data& data);
  // Returns whether the model now is that of `resume_`.
  bool TakeResumed(const Data& data);
  // Starts the model's next manifest, and returns the one before, if there is one.
  std::optional<proto::Manifest> StartManifest(bool is_resumed, const SavedModel* donor);
  void OpenTrainingData(const Data& data, const proto::Manifest* before, const SavedModel* donor);
  // Whether the resumed run is unfinished, and was on the same files.
  bool CarriesOn() const;
  // Chooses how to go over the data, and compiles the steps.
  void PrepareTrainer(const CompileOptions& compile);
  void MixIfSorted(Dataset& data);
  void RestrictReaders();
  void PrepareEvaluation(const CompileOptions& compile);
  void PrepareMonitor();

  Job* job_;
  ModelState* model_;
  const TrainOptions* options_;
  bool is_daily_;
  std::string resume_;
  Training training_;
  std::optional<Exporter> exporter_;
  Dataset data_;
  Schedule schedule_;
  // The program, the settings or the side tables are not those of the resumed model.
  bool has_new_settings_ = false;
  // Its tables have counted the labels of earlier runs.
  bool has_counts_ = false;
};

}  // namespace hedgerow::jobs
