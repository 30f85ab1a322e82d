#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/format.h"

// JSON Lines, as an entry of DataFormat. docs/json-and-parquet.md has the rules.
namespace hedgerow {

bool HasJsonMagic(std::string_view bytes);
bool HasJsonLines(const std::vector<std::string>& lines);
std::unique_ptr<RecordReader> OpenJsonLines(const FileRequest& request);
void DescribeJsonLines(const FileRequest& request, const std::vector<std::string>& expected,
                       proto::DataSchema& schema);

}  // namespace hedgerow
