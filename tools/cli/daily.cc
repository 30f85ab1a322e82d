#include <gflags/gflags.h>

#include "framework/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/training_job.h"

DEFINE_bool(keep_partial_day, false,
            "Go on even if the file of an interrupted day is gone or changed.");

namespace hedgerow::cli {
namespace {

void Daily(const Operands& operands) {
  TrainingJob job(operands[0], FLAGS_out, true);
  std::vector<DataFile> days = job.data().files;
  for (const DataFile& day : days) {
    Require(day.size.has_value(), "--train: ", Quoted{day.path},
            " is a stream, and `daily` needs files, to know which it has finished");
  }
  // An interrupted day is finished before any other begins.
  std::ranges::stable_partition(days, [&](const DataFile& day) { return job.WasStoppedOn({day}); });
  Require(
      !job.manifest().has_position() || job.WasStoppedOn({days.front()}) || FLAGS_keep_partial_day,
      FLAGS_out,
      " has been trained on part of a file that is now gone or changed. `hedgerow rollback --day` "
      "takes that "
      "part back, and --keep_partial_day goes on with it");
  int64_t skipped = 0;
  for (const DataFile& day : days) {
    const uint64_t fingerprint = Fingerprint(*job.data().file_system, day);
    if (std::ranges::count(job.manifest().day_done(), fingerprint) > 0) {
      ++skipped;
    } else if (day.size != 0 || days.size() == 1) {
      Note(StrCat("Day ", job.manifest().day_done_size() + 1, ": ", Printable(day.path)));
      job.Train({day}, {.day_per_file = true});
      job.manifest().add_day_done(fingerprint);
      job.Commit();
    }
  }
  if (skipped > 0)
    Note(StrCat("Skipped ", skipped,
                " of the files: the model has been trained on their contents."));
  job.CatchUpExport();
  job.Report();
}

HEDGEROW_COMMAND(Group::kComputing, "daily", {"PROGRAM"},
                 "Train a model on each file that it has not seen yet, as one day. Safe to repeat.",
                 "daily models/ctr_dnn.pbtxt --train=logs --out=model --export=serving --deltas=6",
                 {"train", "out"}, TrainingFlags({"keep_partial_day"}), &Daily);

}  // namespace
}  // namespace hedgerow::cli
