#include "tools/parquet/value_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <utility>

#include "data/formats/float_text.h"

namespace hedgerow::parquet_helper {
namespace {

constexpr int64_t kSecondsPerDay = 86400;

// The quotient rounded down, and the remainder.
std::pair<int64_t, int64_t> Divide(int64_t number, int64_t divisor) {
  const int64_t rest = number % divisor;
  return rest < 0 ? std::pair(number / divisor - 1, rest + divisor)
                  : std::pair(number / divisor, rest);
}

std::string Padded(int64_t number, size_t width) {
  std::string text = std::to_string(number);
  if (text.size() < width) text.insert(number < 0 ? 1 : 0, width - text.size(), '0');
  return text;
}

}  // namespace

std::string FloatText(float value) { return FloatCell(value); }
std::string FloatText(double value) { return FloatCell(value); }

std::string DecimalText(std::string whole, int scale) {
  if (scale <= 0) return whole;
  const size_t sign = whole.starts_with('-') ? 1 : 0;
  const size_t least = sign + 1 + scale;
  if (whole.size() < least) whole.insert(sign, least - whole.size(), '0');
  return whole.insert(whole.size() - scale, ".");
}

std::string DateText(int64_t days) {
  std::time_t seconds = 0;
  std::tm date{};
  if (__builtin_mul_overflow(days, kSecondsPerDay, &seconds) ||
      gmtime_r(&seconds, &date) == nullptr) {
    return "day " + std::to_string(days);
  }
  return Padded(date.tm_year + int64_t{1900}, 4) + "-" + Padded(date.tm_mon + 1, 2) + "-" +
         Padded(date.tm_mday, 2);
}

std::string TimeText(int64_t ticks, int64_t ticks_per_second) {
  const auto [seconds, fraction] = Divide(ticks, ticks_per_second);
  std::string text = Padded(seconds / 3600, 2) + ":" + Padded(seconds / 60 % 60, 2) + ":" +
                     Padded(seconds % 60, 2);
  if (fraction == 0) return text;
  text += "." + std::to_string(ticks_per_second + fraction).substr(1);
  return text.erase(text.find_last_not_of('0') + 1);
}

std::string TimestampText(int64_t ticks, int64_t ticks_per_second, bool utc) {
  const auto [days, rest] = Divide(ticks, ticks_per_second * kSecondsPerDay);
  return DateText(days) + "T" + TimeText(rest, ticks_per_second) + (utc ? "Z" : "");
}

std::string UuidText(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(bytes[i]);
    text += kDigits[byte / 16];
    text += kDigits[byte % 16];
  }
  return text;
}

}  // namespace hedgerow::parquet_helper
