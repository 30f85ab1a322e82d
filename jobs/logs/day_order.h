#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/file_list.h"

namespace hedgerow {

// The date in a file's name or in its folders, as the year and then the other two numbers in the
// order in which they are written: 20240301. A folder that the user has named, or one above it,
// counts only if it is a partition or nothing but a date.
std::optional<int32_t> DateInPath(const DataFile& file);

// Whether the name stands for one day, as logs/day7.csv does. web01.log and today.csv do not.
bool NamesOneDay(const DataFile& file);

// The partition columns that hold the file's date: `dt`, say, or `year`, `month` and `day`. Each
// day has a new value there, of which a model can learn nothing for the next.
std::vector<std::string> DateColumnsOf(const DataFile& file);

struct LogName {
  DataFile file;
  // As in FileStamp.
  int64_t modified = 0;
};

// Hadoop and Spark write one output as part-00000, part-00001 and so on.
bool AreParts(const std::string& a, const std::string& b);

// Groups logs into days, oldest first. Each day is a list of positions in `logs`. `listed` has all
// logs, old ones too. If the user has named each, those without dates stay in order. Refuses names
// whose order cannot be told.
std::vector<std::vector<size_t>> OrderDays(const std::vector<LogName>& logs,
                                           const std::vector<DataFile>& listed);

}  // namespace hedgerow
