#pragma once

#include <memory>

#include "data/formats/format.h"

// IDX as an entry of DataFormat. docs/data.md has the rules.
namespace hedgerow {

// A label that is a class, and one column as wide as the examples of this file.
void DescribeIdx(const FileRequest& request, const std::vector<std::string>& expected,
                 proto::DataSchema& schema);

// With the labels from the IDX file beside it. Labels that are not required are not looked for.
std::unique_ptr<RecordReader> OpenIdx(const FileRequest& request);

}  // namespace hedgerow
