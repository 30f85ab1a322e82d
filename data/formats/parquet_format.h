#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/formats/format.h"

// Parquet, as an entry of DataFormat. The helper program hedgerow-parquet reads the files, since
// Arrow's libraries can clash with ours. docs/json-and-parquet.md has the rules.
namespace hedgerow {

bool HasParquetMagic(std::string_view bytes);
std::unique_ptr<RecordReader> OpenParquet(const FileRequest& request);
void DescribeParquet(const FileRequest& request, const std::vector<std::string>& expected,
                     proto::DataSchema& schema);

}  // namespace hedgerow
