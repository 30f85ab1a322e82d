#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hedgerow {

inline constexpr int64_t kSecondsInADay = 86400;

// Seconds since 1970 in UTC, from an ISO 8601 date with or without a time and an offset, or from a
// Unix time in seconds or, past 10^11, in the thousandths, millionths or billionths that fit it.
// Nothing for other text, such as a date whose day and month could be either way round, or
// eight digits that could be a date.
std::optional<int64_t> ParseTimestamp(std::string_view cell);

// Days since 1970.
int64_t DayOf(int64_t seconds);
// Such a day as 2024-01-31.
std::string DateOf(int64_t day);

}  // namespace hedgerow
