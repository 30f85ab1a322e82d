#pragma once

#include "jobs/setup/model_state.h"
#include "jobs/training/trainer.h"

// Joins what the options of a training run say with what its model remembers, and tells the user.
namespace hedgerow::jobs {

// The head of that folder, or the run that was cut short beside it if `data` has that run's files.
SavedModel OpenResumed(const Job& job, const std::string& folder, const Data& data);

// Sets the program and the settings of `manifest`, which has the history of the `resumed` model or
// of the `donor` of a warm start. Either may be null.
Program ChooseProgramAndSettings(Job& job, const ProgramChoice& choice, const TrainOptions& options,
                                 const proto::Manifest* resumed, const proto::Manifest* donor,
                                 proto::Manifest& manifest);

// What tells the files from others. It is empty for data that has no position to resume from: a
// stream, or columns in memory.
std::vector<uint64_t> Fingerprints(const Dataset& data);
bool HasPosition(const Dataset& data);

// What an unfinished model keeps of its run, without the place in the data. `patience` is 0 for
// none.
proto::Position DescribeRun(const Dataset& data, const EpochPlan& plan, int64_t patience);
proto::Position WithPlace(proto::Position run, const TrainProgress& progress);

// Makes the run go on from `saved` as it was started, but for the options that are given now.
void AdoptPosition(const Job& job, const TrainOptions& options, const proto::Position& saved,
                   Dataset& data, EpochPlan& plan, int64_t& patience);

}  // namespace hedgerow::jobs
