#include <gflags/gflags.h>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/training_job.h"

DEFINE_bool(end_day, false, "End the tables' day when the run ends.");
DEFINE_bool(day_per_file, false, "End the tables' day with each file of --train.");

namespace hedgerow::cli {
namespace {

void Train(const Operands& operands) {
  TrainingJob job(operands[0], TrainingJob::Kind::kTrain);
  job.TrainAll({FLAGS_epochs, FLAGS_day_per_file, FLAGS_end_day});
  // First, so that neither a closed pipe nor a broken line of --eval can cost the model.
  job.Commit();
  job.Report();
}

HEDGEROW_COMMAND(Group::kComputing, "train", {"PROGRAM"}, "Train a program's model on data files.",
                 "train models/fm.pbtxt --train=train.tsv --eval=test.tsv --out=fm.model",
                 {"train"},
                 TrainingFlags({"out", "resume", "warm_start", "epochs", "holdout", "end_day",
                                "day_per_file", "patience", "log", "tensorboard", "report",
                                "cache"}),
                 &Train);

}  // namespace
}  // namespace hedgerow::cli
