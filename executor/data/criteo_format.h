#pragma once

#include <memory>

#include "executor/data/record_format.h"

namespace hedgerow {

// Tab-separated lines of a label, 13 counts and 26 ids; docs/data.md has the rules. The schema
// names the columns, and is refused if it has any others.
std::unique_ptr<RecordFormat> MakeCriteoFormat(const proto::DataSchema& schema,
                                               bool label_required);

}  // namespace hedgerow
