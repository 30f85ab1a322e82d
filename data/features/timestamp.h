#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hedgerow {

inline constexpr int64_t kSecondsInADay = 86400;

// Times are seconds since 1970 in UTC.

// An ISO 8601 date, with or without a time and an offset.
std::optional<int64_t> ParseIsoTime(std::string_view cell);
// In seconds or, past 10^11, in the thousandths, millionths or billionths that fit it.
std::optional<int64_t> ParseUnixTime(std::string_view cell);
// The seconds that the rest of a cell adds to a date: a time of day and an offset, or less.
std::optional<int64_t> ParseAfterDate(std::string_view rest);
// The same for what may follow a time: a fraction of a second and an offset.
std::optional<int64_t> ParseAfterSeconds(std::string_view rest);

// Either of the first two, but not eight digits that could be a date. Models with the key rule
// AS_WRITTEN read their times so.
std::optional<int64_t> ParseTimestamp(std::string_view cell);

// Days since 1970.
int64_t DayOf(int64_t seconds);
// From 1.
int64_t MonthOf(int64_t day);
// Such a day as 2024-01-31.
std::string DateOf(int64_t day);

}  // namespace hedgerow
