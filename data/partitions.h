#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/file_list.h"

// The folders of a table, as Hive and Spark lay them out.
namespace hedgerow {

// A folder such as `country=DE`. It gives a column to all the rows below it.
struct Partition {
  std::string column;
  // Without Hive's escapes. It is empty for a null.
  std::string value;
  // The folder lies below the one that the user named, or a wildcard led to it.
  bool is_listed = false;
};

// Those in the file's path, outermost first. Of two with one name, the inner one counts.
std::vector<Partition> PartitionsOf(const DataFile& file);

// Refuses files that a folder or a pattern found in a Delta, Iceberg or Hudi table. Only the
// table's log tells which of them still belong to it.
void RequireNoTableLog(FileSystem& file_system, std::span<const DataFile> files);

}  // namespace hedgerow
