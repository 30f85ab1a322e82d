#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/monitor/chart.h"
#include "jobs/monitor/log_file.h"
#include "jobs/monitor/output_paths.h"
#include "jobs/monitor/report_page.h"
#include "jobs/training/summary.h"
#include "jobs/training/trainer.h"

namespace hedgerow::jobs {

// Records one run of training for the options `log`, `tensorboard` and `report`. Only Finish can
// fail. Of several ranks, all take notes, and the leader alone has files and finishes.
class Monitor {
 public:
  // Whether any of those is given.
  static bool IsWanted(const TrainOptions& options);

  // Refuses paths that it could not or must not write. `page` has the title and the first facts.
  // A run that `goes_on` from an earlier one adds to its log.
  Monitor(Job& job, const TrainOptions& options, bool goes_on, OutputPaths paths, ReportPage page);

  // Call after each step. Returns whether it is time for NoteTraining, which it is ever more
  // rarely.
  bool CountStep();
  // `epoch` counts from 1, and `recent` covers the steps since the last call. Unless the model
  // `is_settled`, its tables are left out.
  void NoteTraining(const Model& model, bool is_settled, int64_t epoch,
                    const TrainProgress& progress, double seconds,
                    const std::optional<EvalReport>& recent);
  // Of the model as it was at the last NoteTraining. A second call for that one does nothing.
  void NoteEvaluation(const EvalReport& report);

  // Writes the report. Then throws an Error if anything could not be written.
  void Finish(const TrainingSummary& summary);

 private:
  struct Moment {
    int64_t epoch = 0;
    uint64_t step = 0;
    int64_t examples = 0;
    double seconds = 0;
    LossTotal losses = {};
  };

  JsonObject Event(const char* name) const;
  // `examples` is as in Trace::Add.
  void Record(const std::vector<Scalar>& scalars, double examples);
  void AddFacts(const TrainingSummary& summary);

  std::optional<LogFile> log_;
  std::optional<LogFile> events_;
  std::string report_;
  ReportPage page_;
  uint64_t steps_ = 0;
  Moment now_;
  bool was_settled_ = false;
  std::optional<uint64_t> evaluated_step_;
  // The examples that had been trained on by each evaluation, from that of `first_epoch_`.
  std::vector<int64_t> epoch_ends_;
  int64_t first_epoch_ = 0;
};

}  // namespace hedgerow::jobs
