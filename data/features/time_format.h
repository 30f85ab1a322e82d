#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The ways in which a column writes its times, and which of them it is. A format is one of the
// names below or a strptime pattern, after which a cell may go on with a time of day and an offset.
namespace hedgerow {

inline constexpr std::string_view kIsoFormat = "iso";
// A Unix time from 1980 to 2099, in seconds or in their thousandths, millionths or billionths.
inline constexpr std::string_view kUnixFormat = "unix";
// The same at any time, as for a count from the start of a log.
inline constexpr std::string_view kSecondsFormat = "seconds";
// Days since 30 December 1899.
inline constexpr std::string_view kSpreadsheetFormat = "spreadsheet";

// Refuses what is neither a name nor a pattern.
void CheckTimeFormat(std::string_view format);

// Those that a column is tried for.
const std::vector<std::string>& UsualTimeFormats();

// The earliest and the latest time that a cell stands for, in seconds since 1970 in UTC.
struct TimeReadings {
  int64_t earliest;
  int64_t latest;
};

// Reads a cell of a column that has one of these formats. ISO 8601 fits any column, and so does a
// Unix time in a column of those two, unless it could be a date in digits or a spreadsheet's.
std::optional<TimeReadings> ReadTime(std::span<const std::string> formats, std::string_view cell);

class TimeVotes {
 public:
  // `known` is the format that training saw, or empty.
  explicit TimeVotes(std::string known = "");

  // The cell is not missing.
  void Add(std::string_view cell);

  int64_t cells() const { return cells_; }
  // The formats that fit best, of which there is at least one.
  std::vector<std::string> Leaders() const;
  // The known format if it is among those, and otherwise all of them.
  std::vector<std::string> Winners() const;

 private:
  struct Candidate {
    std::string_view format;
    int64_t fits = 0;
  };

  std::vector<std::string> BestFits() const;

  std::string known_;
  int64_t known_fits_ = 0;
  int64_t cells_ = 0;
  // ISO cells have no vote, so these count the others.
  int64_t voters_ = 0;
  int64_t numbers_ = 0;
  int64_t most_fits_ = 0;
  std::vector<Candidate> candidates_;
};

}  // namespace hedgerow
