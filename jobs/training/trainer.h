#pragma once

#include <functional>
#include <optional>
#include <string>

#include "executor/batch_runner.h"
#include "jobs/metrics/progressive.h"

namespace hedgerow {

// How a run goes over its data.
struct EpochPlan {
  int64_t epochs = 1;
  // A batch ends with each file, and in the first epoch so does the tables' day.
  bool day_per_file = false;
  // The day ends with the run.
  bool end_day = false;
  // From 0. Dataset::start applies to this epoch.
  int64_t first_epoch = 0;
  // The model has been trained before, and only on examples that this run reads again. So the
  // tables that count labels start empty, and the days that it has had do not end again. A run that
  // carries on must have the value that it began with.
  bool repeats_all = false;
  // More epochs will follow in another run, so the tables keep their starting rows.
  bool goes_on = false;
};

// Losses, each times the examples that it is the mean of.
struct LossTotal {
  double sum = 0;
  double examples = 0;

  // The mean of what has been added since it was `earlier`, if anything.
  std::optional<double> MeanSince(const LossTotal& earlier) const {
    if (examples == earlier.examples) return std::nullopt;
    return (sum - earlier.sum) / (examples - earlier.examples);
  }
};

struct TrainProgress {
  // Where a run that stopped now would carry on. Epochs count from 0.
  int64_t epoch = 0;
  DataPosition position;
  bool finished = false;
  // Since this run started or resumed.
  int64_t examples = 0;
  // What the ends of days have removed.
  Removal shrunk;
  // Of the whole run, if the size of the data is known.
  std::optional<double> fraction;
  // The mean over this epoch or day, each batch's taken before it was trained on. A loss whose
  // `reduction` is "sum" is given per example. Nothing for a program without `train`.
  std::optional<double> loss;
  // Since this run started or resumed.
  LossTotal losses;
};

// Where a step also computes its batch's predictions, for progressive validation.
enum class Validating : uint8_t {
  kNowhere,
  kOnCpu,
  // Each step then waits for the GPU.
  kOnCpuOrOneGpu,
};

struct TrainWatchers {
  // Made from the trainer's prediction. It starts afresh with each epoch or day. Of several ranks,
  // only the leader's gets the batches.
  ProgressiveValidation* validation = nullptr;
  // Called with the model up to date, and the progress at the start of the next epoch. False ends
  // the run there.
  std::function<bool(const TrainProgress&)> after_epoch = nullptr;
};

// Refuses a schedule that cannot be run on this data.
void CheckEpochPlan(const Dataset& source, const EpochPlan& schedule);

// Ends the day of each table.
Removal EndDays(Model& model);

// Frees what a run of several epochs keeps in the tables. Trainer::Train does that at its end, so
// this is for a model that was saved on the way and is to count as finished.
void DropStartingRows(Model& model);

// Trains a program's model on data files.
class Trainer {
 public:
  // `options` gives the place and the passes. Refuses a program that does not train.
  Trainer(const Program& program, const proto::DataSchema& schema, CompileOptions options,
          Validating validating = Validating::kNowhere);

  const Plan& plan() const { return plan_; }
  // What the steps predict. It has no tasks if they do not.
  const Prediction& prediction() const { return prediction_; }

  // Calls `report` after each step, when the model may be settled and saved. Ends early if the
  // source is told to stop.
  using Report = FunctionRef<void(const TrainProgress&)>;
  TrainProgress Train(Model& model, const Dataset& source, const EpochPlan& schedule, Report report,
                      const TrainWatchers& watchers = {}) const;

 private:
  // A run of files that batches may cross, and its share of the whole run.
  struct Segment {
    Dataset source;
    int64_t first_file;
    double begin;
    double length;
  };

  static Segment NextSegment(const Dataset& source, const EpochPlan& schedule,
                             const TrainProgress& at);
  void TrainOn(Model& model, const Segment& segment, TrainProgress& progress, Report report,
               ProgressiveValidation* validation) const;

  Plan plan_;
  DataDesc binding_;
  std::string loss_;
  bool loss_is_summed_;
  Prediction prediction_;
};

}  // namespace hedgerow
