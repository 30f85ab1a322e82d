#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/formats/format.h"

// CSV, TSV and Criteo logs, as entries of DataFormat. docs/data.md has the rules.
namespace hedgerow {

// Above the header or the first example, this many lines that are not empty may be titles.
inline constexpr int kMostTitleLines = 20;

bool HasCriteoLines(const std::vector<std::string>& lines);
std::unique_ptr<RecordReader> OpenDelimited(const FileRequest& request);
void DescribeDelimited(const FileRequest& request, const std::vector<std::string>& expected,
                       proto::DataSchema& schema);
void DescribeCriteo(const FileRequest& request, const std::vector<std::string>& expected,
                    proto::DataSchema& schema);

// Whether a line with these cells may be a title above a table of that width, and not a damaged
// row.
bool MayBeTitle(const std::vector<std::string>& cells, size_t width);

}  // namespace hedgerow
