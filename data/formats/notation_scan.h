#pragma once

#include <vector>

#include "data/features/notation.h"
#include "data/file_list.h"

namespace hedgerow {

// Decides each column's decimal mark and time format from its first cells, and reads on while they
// fit several. It waits for no more of a pipe than one batch, unless the read would otherwise fail.
// Faults in the data are left to whoever reads the examples.
Notations ScanNotations(FileSystem& file_system, const std::vector<DataFile>& files,
                        const proto::DataSchema& schema, const ReadOptions& options);

// Saves in a new model's schema what its training data and the flags decide.
void RecordNotations(FileSystem& file_system, const std::vector<DataFile>& files,
                     const ReadOptions& options, proto::DataSchema& schema);

}  // namespace hedgerow
