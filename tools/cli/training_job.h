#pragma once

#include <optional>
#include <string>

#include "executor/serving_export.h"
#include "tools/cli/save_interval.h"
#include "tools/cli/stop_signals.h"
#include "tools/cli/training/run.h"

namespace hedgerow::cli {

// What `train` and `daily` share: a model in training, with the folders of --out and --export and
// the data of --eval.
class TrainingJob {
 public:
  // Checks all that it can before any model is loaded. `resume` is a model's folder, or "" for a
  // new model; if `may_be_new`, so is a folder that has none.
  TrainingJob(const std::string& program_path, const std::string& resume, bool may_be_new);

  // The files of --train.
  const DataSource& data() const { return data_; }
  // What the next save holds beside the variables: at first, the resumed model's.
  proto::Manifest& manifest() { return state_.manifest; }

  // Whether the resumed model's run is unfinished, and was on these files.
  bool WasStoppedOn(const std::vector<DataFile>& files) const;

  // Trains from the saved position if WasStoppedOn these files, and otherwise from their start.
  // Saves as --save_every says. After SIGINT or SIGTERM it saves, and throws an Error.
  void Train(const std::vector<DataFile>& files, Course course);
  // Exports and saves the model, as far as the flags ask.
  void Commit();
  // Commits if the folder of --export is behind the model, as after a failed export.
  void CatchUpExport();
  // Evaluates, prints the result of all training so far, and completes the logs and the report.
  void Report();

 private:
  void PrepareEvaluation(const Program& program, const CompileOptions& options);
  void PrepareMonitor(const Program& program, const std::string& resume);

  SaveInterval interval_;
  TrainingState state_;
  std::optional<Exporter> exporter_;
  DataSource data_;
  std::optional<StopSignals> signals_;
};

// The flags that the job reads, but for --train, --out and --resume.
std::vector<std::string> TrainingFlags(std::vector<std::string> more);

}  // namespace hedgerow::cli
