#pragma once

#include "data/file_list.h"
#include "jobs/interface/data.h"

namespace hedgerow::jobs {

// The entry of Dataset::files that reads a user's columns, which must outlive it. Refuses columns
// that make no table.
DataFile FileOfColumns(const Columns& columns);

}  // namespace hedgerow::jobs
