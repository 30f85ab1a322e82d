#pragma once

#include "data/dataset.h"
#include "executor/program/program.h"
#include "jobs/interface/options.h"
#include "proto/manifest.pb.h"

namespace hedgerow::jobs {

// What a program's `schedule` makes of one run, with the user's choices in place of its own.
struct Schedule {
  std::optional<int64_t> batch_size = {};
  int64_t epochs = 1;
  // 0 for none.
  int64_t patience = 0;
  // Above 0, the run chooses its best epoch on this share, and then ends on all examples.
  double holdout = 0;
  Overrides set = {};
};

// `manifest` has the run's settings. A run that `carries_on` holds out what its position says.
Schedule ChooseSchedule(const Program& program, const Dataset& data, const TrainOptions& options,
                        const proto::Manifest& manifest, bool is_daily, bool carries_on);

// The shuffle buffer that mixes these files, if their rows are sorted by label, and otherwise 0.
int64_t BufferIfSorted(const Dataset& data);

}  // namespace hedgerow::jobs
