#include "data/features/timestamp.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "data/cells.h"
#include "framework/base/text.h"

namespace hedgerow {
namespace {

// Takes the parts of a timestamp from the front of a text. Any fault is remembered.
class TimeCursor {
 public:
  explicit TimeCursor(std::string_view text) : text_(text) {}

  bool Skip(std::string_view any_of) {
    if (text_.empty() || !std::ranges::contains(any_of, text_[0])) return false;
    text_.remove_prefix(1);
    return true;
  }
  bool SkipWord(std::string_view word) {
    if (!EqualIgnoringCase(text_.substr(0, word.size()), word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }
  void Check(bool holds) { sound_ = sound_ && holds; }
  void Expect(std::string_view any_of) { sound_ = Skip(any_of) && sound_; }

  // Of one digit up to `digits`.
  int Number(int digits, int most) {
    int number = 0;
    sound_ = sound_ && AtDigit();
    for (; digits > 0 && AtDigit(); --digits, text_.remove_prefix(1)) {
      number = number * 10 + (text_[0] - '0');
    }
    sound_ = sound_ && number <= most;
    return number;
  }

  bool AtDigit() const { return !text_.empty() && text_[0] >= '0' && text_[0] <= '9'; }
  std::string_view rest() const { return text_; }
  bool sound() const { return sound_; }

 private:
  std::string_view text_;
  bool sound_ = true;
};

std::optional<int64_t> DayNumber(int year, int month, int day) {
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

void SkipFraction(TimeCursor& cursor) {
  if (cursor.Skip(".,")) cursor.Number(9, INT32_MAX);
  if (!cursor.Skip(" ")) cursor.SkipWord("\u202f");
}

// Seconds past midnight.
int64_t TakeTimeOfDay(TimeCursor& cursor) {
  int64_t hour = cursor.Number(2, 23);
  cursor.Expect(":");
  int64_t seconds = int64_t{cursor.Number(2, 59)} * 60;
  if (cursor.Skip(":")) seconds += cursor.Number(2, 60);
  SkipFraction(cursor);
  if (cursor.rest().size() >= 2) {
    if (const bool afternoon = cursor.SkipWord("pm"); afternoon || cursor.SkipWord("am")) {
      cursor.Check(hour <= 12);
      hour = hour % 12 + (afternoon ? 12 : 0);
      cursor.Skip(" ");
    }
  }
  return hour * 3600 + seconds;
}

// The seconds that lead to UTC.
int64_t TakeOffset(TimeCursor& cursor) {
  const int64_t sign = cursor.Skip("+") ? -1 : cursor.Skip("-") ? 1 : 0;
  if (sign == 0) return 0;
  int64_t seconds = int64_t{cursor.Number(2, 23)} * 3600;
  if (cursor.Skip(":") || cursor.AtDigit()) seconds += int64_t{cursor.Number(2, 59)} * 60;
  return sign * seconds;
}

std::optional<int64_t> IfEnded(const TimeCursor& cursor, int64_t seconds) {
  const std::string_view zone = cursor.rest();
  const bool in_utc = zone.empty() || EqualIgnoringCase(zone, "z") ||
                      EqualIgnoringCase(zone, "utc") || EqualIgnoringCase(zone, "gmt");
  return cursor.sound() && in_utc ? std::optional(seconds) : std::nullopt;
}

std::optional<int64_t> SecondsOfUnixTime(double number) {
  if (std::abs(number) >= 1e20) return std::nullopt;
  while (std::abs(number) >= 1e11) number /= 1000;
  return static_cast<int64_t>(std::floor(number));
}

// As 20240131 or 24013123, which as Unix times would be in 1970.
bool MayBePackedDate(double number) {
  if (number < 1e7 || number >= 1e8) return false;
  const int digits = static_cast<int>(number);
  const int year = digits / 10000;
  return (year >= 1900 && year < 2100 && DayNumber(year, digits / 100 % 100, digits % 100)) ||
         (digits % 100 < 24 && DayNumber(2000, year % 100, digits / 100 % 100));
}

}  // namespace

std::optional<int64_t> ParseIsoTime(std::string_view cell) {
  TimeCursor cursor(cell);
  const int year = cursor.Number(4, 9999);
  cursor.Expect("-/");
  const int month = cursor.Number(2, 12);
  cursor.Expect("-/");
  const std::optional<int64_t> day = DayNumber(year, month, cursor.Number(2, 31));
  if (!cursor.sound() || !day || year < 1000) return std::nullopt;
  const std::optional<int64_t> seconds = ParseAfterDate(cursor.rest());
  return seconds ? std::optional(*day * kSecondsInADay + *seconds) : std::nullopt;
}

std::optional<int64_t> ParseUnixTime(std::string_view cell) {
  const std::optional<double> number = ParseWideNumber(cell);
  return number ? SecondsOfUnixTime(*number) : std::nullopt;
}

std::optional<int64_t> ParseAfterDate(std::string_view rest) {
  TimeCursor cursor(rest.starts_with(", ") ? rest.substr(1) : rest);
  if (!cursor.Skip("Tt ")) return IfEnded(cursor, 0);
  int64_t seconds = TakeTimeOfDay(cursor);
  seconds += TakeOffset(cursor);
  return IfEnded(cursor, seconds);
}

std::optional<int64_t> ParseAfterSeconds(std::string_view rest) {
  TimeCursor cursor(rest);
  SkipFraction(cursor);
  const int64_t offset = TakeOffset(cursor);
  return IfEnded(cursor, offset);
}

std::optional<int64_t> ParseTimestamp(std::string_view cell) {
  const std::optional<double> number = ParseWideNumber(cell);
  if (!number) return ParseIsoTime(cell);
  return MayBePackedDate(*number) ? std::nullopt : SecondsOfUnixTime(*number);
}

int64_t DayOf(int64_t seconds) {
  return std::chrono::floor<std::chrono::days>(std::chrono::seconds(seconds)).count();
}

int64_t MonthOf(int64_t day) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  return unsigned{date.month()};
}

std::string DateOf(int64_t day) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  const auto part = [](unsigned number) { return StrCat(number < 10 ? "-0" : "-", number); };
  return StrCat(int{date.year()}, part(unsigned{date.month()}), part(unsigned{date.day()}));
}

}  // namespace hedgerow
