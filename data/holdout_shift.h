#pragma once

#include <cstdint>

#include "data/formats/format.h"

namespace hedgerow {

// For Sampling::Takes. Files so short that their numbers all fall on one side would give nothing to
// the other, so each is shifted by a hash of its records. It is 0 for all longer files.
// Frozen: what a model has held out must stay so.
uint64_t HoldoutShift(FileSystem& file_system, const DataFile& file,
                      const proto::DataSchema& schema, const FileOptions& options,
                      const Sampling& sampling);

}  // namespace hedgerow
