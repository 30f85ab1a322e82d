#pragma once

#include <memory>

#include "executor/data/file_list.h"
#include "executor/data/record_format.h"

namespace hedgerow {

// A label, and one column as wide as the examples of this file.
proto::DataSchema DescribeIdx(FileSystem& file_system, const DataFile& file);

// Examples from IDX files, with labels from the IDX files beside them; docs/data.md has the rules.
// Labels that are not required are not looked for.
std::unique_ptr<RecordFormat> MakeIdxFormat(const proto::DataSchema& schema, bool label_required);

}  // namespace hedgerow
