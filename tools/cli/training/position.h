#pragma once

#include <cstdint>
#include <vector>

#include "jobs/training/trainer.h"
#include "proto/manifest.pb.h"

// Between a run's settings and the position that an unfinished model keeps.
namespace hedgerow::cli {

// Nothing if one is a stream.
std::vector<uint64_t> Fingerprints(FileSystem& file_system, const std::vector<DataFile>& files);

// All of a position but the place itself. `patience` is 0 for none.
proto::Position DescribeRun(const Dataset& source, const Course& course, int64_t patience);
proto::Position WithPlace(proto::Position run, const TrainProgress& progress);

// The run goes on as it was started, but for the flags that are given now.
void AdoptPosition(const proto::Position& saved, Dataset& source, Course& course,
                   int64_t& patience);

}  // namespace hedgerow::cli
