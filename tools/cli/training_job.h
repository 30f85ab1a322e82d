#pragma once

#include <optional>
#include <string>

#include "jobs/export/serving_export.h"
#include "tools/cli/save_interval.h"
#include "tools/cli/stop_signals.h"
#include "tools/cli/training/run.h"

namespace hedgerow::cli {

// What `train` and `daily` share: a model in training, with the folders of --out and --export and
// the data of --eval.
class TrainingJob {
 public:
  enum class Kind : uint8_t { kTrain, kDaily };

  // Checks all that it can before any model is loaded. `train` resumes --resume, if it is given,
  // and `daily` the model of --out, if there is one.
  TrainingJob(const std::string& program_path, Kind kind);

  // The files of --train.
  const Dataset& data() const { return data_; }
  TrainingState& state() { return state_; }

  // The run of `train`: from the saved position if the resumed run is unfinished and was on the
  // same files, and otherwise from their start.
  void TrainAll(Course course);
  // From the saved position if it `carries_on`. Saves as --save_every says. After SIGINT or SIGTERM
  // it saves, and throws an Error.
  void Train(const std::vector<DataFile>& files, Course course, bool carries_on);
  // Exports and saves the model, as far as the flags ask.
  void Commit(SaveKind kind = SaveKind::kFinished);
  // For a job that has trained on nothing. Commits if its settings are new, if the manifest has
  // been `revised`, or if the folder of --export is behind the model, as after a failed export.
  void CatchUp(bool revised);
  // Evaluates, prints the result of all training so far, and completes the logs and the report.
  void Report();

 private:
  void OpenFolders(const std::string& resume);
  Program ChooseModel(const std::string& program_path, const std::optional<SavedModel>& saved,
                      Kind kind);
  void PrepareEvaluation(const Program& program, const CompileOptions& options);
  void PrepareMonitor(const Program& program, const std::string& resume);

  SaveInterval interval_;
  TrainingState state_;
  std::optional<Exporter> exporter_;
  Dataset data_;
  // The program or the settings are not those of the resumed model.
  bool has_new_settings_ = false;
  // Its tables have counted the labels of earlier runs.
  bool has_counts_ = false;
  std::optional<StopSignals> signals_;
};

// The flags that the job reads, but for --train, --out and --resume.
std::vector<std::string> TrainingFlags(std::vector<std::string> more);

}  // namespace hedgerow::cli
