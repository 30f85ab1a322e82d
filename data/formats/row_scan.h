#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "data/formats/format.h"
#include "data/row.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// Simple reads of one source, outside the pipeline that makes batches.

// Gives `take` the examples as rows, on this thread, with each one's number among them
// from 1, until it returns false. The columns that are not among the request's sources come as the
// row's `others`. An InputError of the parser or of `take` gains the file and the line, and is
// thrown unless `skip_bad` says to leave that row out. Then `skipped`, if set, is given its
// message.
void ScanRows(const Source& source, const ReadRequest& request, bool skip_bad,
              FunctionRef<bool(const Row& row, int64_t number)> take,
              const std::function<void(const std::string&)>& skipped = nullptr);

// The `shift` of Sampling::Takes. In a very short file every example falls on the same side of the
// holdout, so a list of such files would leave the other side empty. Each is therefore shifted by a
// hash of its records. Longer files get 0. What a model has held out depends on this, so it must
// not change.
uint64_t HoldoutShift(FileSystem& file_system, const DataFile& file,
                      const proto::DataSchema& schema, const FileOptions& options,
                      const Sampling& sampling);

}  // namespace hedgerow
