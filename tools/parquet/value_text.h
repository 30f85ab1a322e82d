#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The text of Parquet's values. Frozen, as the keys of saved models are hashes of it.
namespace hedgerow::parquet_helper {

// As Python's repr, with the fewest digits that tell it from others of its type. NaN is empty.
std::string FloatText(float value);
std::string FloatText(double value);

// The whole number, with its last `scale` digits behind a point.
std::string DecimalText(std::string whole, int scale);

// ISO 8601, from days or ticks since 1970, or ticks since midnight. A fraction has no final zeros.
std::string DateText(int64_t days);
std::string TimeText(int64_t ticks, int64_t ticks_per_second);
std::string TimestampText(int64_t ticks, int64_t ticks_per_second, bool utc);

std::string UuidText(std::string_view bytes);

}  // namespace hedgerow::parquet_helper
