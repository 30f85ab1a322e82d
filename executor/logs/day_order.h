#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hedgerow {

// The date in a file's name or in the folders just above it, as the year and then the other two
// numbers in the order in which they are written: 20240301.
std::optional<int32_t> DateInPath(std::string_view path);

struct LogName {
  std::string path;
  // As in FileStamp.
  int64_t modified = 0;
};

// Groups logs into days, oldest first. Each day is a list of positions in `logs`. `listed` has the
// paths of all logs, old ones too. If the user has `named` each, those without dates stay in order.
// Refuses names whose order cannot be told.
std::vector<std::vector<size_t>> OrderDays(const std::vector<LogName>& logs,
                                           const std::vector<std::string>& listed, bool named);

}  // namespace hedgerow
