#pragma once

#include <memory>
#include <optional>
#include <string>

#include "executor/scorer.h"
#include "executor/serving_export.h"
#include "executor/trainer.h"
#include "tools/cli/save_interval.h"
#include "tools/cli/stop_signals.h"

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
  proto::Manifest& manifest() { return manifest_; }

  // Whether the resumed model's run is unfinished, and was on these files.
  bool WasStoppedOn(const std::vector<DataFile>& files) const;

  // Trains from the saved position if WasStoppedOn these files, and otherwise from their start.
  // Saves as --save_every says. After SIGINT or SIGTERM it saves, and throws an Error.
  void Train(const std::vector<DataFile>& files, Course course);
  // Exports and saves the model, as far as the flags ask.
  void Commit();
  // Commits if the folder of --export is behind the model, as after a failed export.
  void CatchUpExport();
  // Evaluates, and prints the result of all training so far.
  void Report();

 private:
  struct Evaluation {
    Scorer scorer;
    DataSource data;
  };

  void PrepareEvaluation(const Program& program, const CompileOptions& options);
  // Nothing if one is a stream.
  std::vector<uint64_t> Fingerprints(const std::vector<DataFile>& files) const;
  void AdoptPosition(DataSource& source, Course& course) const;
  void SaveUnfinished(proto::Position position, const TrainProgress& progress);
  std::string SummaryText() const;
  std::string SummaryJson(const std::optional<EvalReport>& evaluation) const;
  double Rate() const { return examples_ == 0 ? 0 : static_cast<double>(examples_) / seconds_; }

  SaveInterval interval_;
  std::optional<ModelWriter> writer_;
  std::optional<Exporter> exporter_;
  proto::Manifest manifest_;
  std::unique_ptr<Trainer> trainer_;
  DataSource data_;
  std::optional<Evaluation> evaluation_;
  std::unique_ptr<Model> model_;
  std::optional<StopSignals> signals_;

  // Totals over the calls of Train.
  int64_t examples_ = 0;
  double seconds_ = 0;
  Removal shrunk_;
  std::optional<double> loss_;
};

// The flags that the job reads, but for --train, --out and --resume.
std::vector<std::string> TrainingFlags(std::vector<std::string> more);

}  // namespace hedgerow::cli
