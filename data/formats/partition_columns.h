#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/formats/format.h"

// Gives a table of any format the columns of its partition folders. A new model takes those that
// are listed, and a model that reads a column finds it in any folder of the path. A file's own
// column wins over a folder's.
namespace hedgerow {

// Does what `format.open` does, and adds the folders' cells to each row.
std::unique_ptr<RecordReader> OpenWithPartitions(const DataFormat& format,
                                                 const FileRequest& request);

// Adds the folders' columns to what `format.describe` gave, after those of the file.
void DescribePartitions(const DataFormat& format, const FileRequest& request,
                        const std::vector<std::string>& expected, proto::DataSchema& schema);

// How many of the schema's last `file_column` the file's folders give.
size_t CountFolderColumns(const FileRequest& request);

}  // namespace hedgerow
