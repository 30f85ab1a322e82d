#pragma once

#include <vector>

#include "data/formats/format.h"
#include "data/row.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// Gives `take` the examples of one file as rows, on this thread, with each one's number among them
// from 1, until it returns false. The columns that are not among the request's sources come as the
// row's `others`. An InputError of the parser or of `take` gains the file and the line, and is
// thrown unless `skip_bad` says to leave that row out.
void ScanRows(const FileRequest& request, bool skip_bad,
              FunctionRef<bool(const Row& row, int64_t number)> take);

}  // namespace hedgerow
