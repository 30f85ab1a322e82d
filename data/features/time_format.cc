#include "data/features/time_format.h"

// Month names are English, whatever locale the process has.
#define ONLY_C_LOCALE 1
#include <date/date.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <istream>

#include "data/cells.h"
#include "data/features/decimal_mark.h"
#include "data/features/timestamp.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

constexpr int64_t kUnix1980 = 315'532'800;
constexpr int64_t kUnix2100 = 4'102'444'800;

constexpr std::array<const char*, 8> kDatesAsNumbers = {
    "%Y%m%d",     "%y%m%d%H",     "%Y%m%d%H",     "%y%m%d%H%M",
    "%Y%m%d%H%M", "%y%m%d%H%M%S", "%Y%m%d%H%M%S", kSpreadsheetFormat.data()};

class CellBuffer final : public std::streambuf {
 public:
  void Hold(std::string_view text) {
    char* begin = const_cast<char*>(text.data());
    setg(begin, begin, begin + text.size());
  }
  std::string_view rest() const { return {gptr(), egptr()}; }
};

// How many digits a pattern takes that has nothing else, and otherwise 0.
size_t DigitsOfPattern(std::string_view pattern) {
  size_t digits = 0;
  for (; pattern.size() >= 2 && pattern[0] == '%'; pattern.remove_prefix(2)) {
    if (!std::string_view("YymdHMS").contains(pattern[1])) return 0;
    digits += pattern[1] == 'Y' ? 4 : 2;
  }
  return pattern.empty() ? digits : 0;
}

std::optional<int64_t> ParsePattern(const char* pattern, std::string_view cell, int first_year,
                                    int last_year) {
  // Making a stream takes longer than parsing.
  thread_local CellBuffer buffer;
  thread_local std::istream stream(&buffer);
  buffer.Hold(cell);
  stream.clear();
  // Where seconds cannot be read, the library would round an unset number to whole ones.
  date::fields<std::chrono::duration<double>> fields;
  fields.has_tod = true;
  date::from_stream(stream, pattern, fields, static_cast<std::string*>(nullptr));
  const int year{fields.ymd.year()};
  if (stream.fail() || !fields.ymd.ok() || !fields.tod.in_conventional_range() ||
      year < first_year || year > last_year) {
    return std::nullopt;
  }
  const std::string_view fields_read = pattern;
  const bool has_hour = std::ranges::any_of(
      std::array{"%H", "%I", "%T", "%R"}, [&](auto field) { return fields_read.contains(field); });
  const std::optional<int64_t> rest =
      has_hour ? ParseAfterSeconds(buffer.rest()) : ParseAfterDate(buffer.rest());
  if (!rest) return std::nullopt;
  const date::sys_seconds time = date::sys_days(fields.ymd) +
                                 std::chrono::floor<std::chrono::seconds>(fields.tod.to_duration());
  return time.time_since_epoch().count() + *rest;
}

size_t FindField(std::string_view pattern, std::string_view field) {
  size_t at = pattern.find('%');
  while (at != pattern.npos && pattern.substr(at, 2) != field) at = pattern.find('%', at + 2);
  return at;
}

// Fractions and offsets are kept from the library, which has no %f, and overflows on a bad %z.
std::optional<int64_t> ParseWrittenDate(const char* format, std::string_view cell) {
  const std::string_view pattern = format;
  const size_t zone = FindField(pattern, "%z");
  if (const size_t end =
          std::min(pattern.find(".%f"), pattern.ends_with("%z") ? zone : pattern.npos);
      end != pattern.npos)
    return ParseWrittenDate(std::string(pattern.substr(0, end)).c_str(), cell);
  if (zone == pattern.npos) return ParsePattern(format, cell, 1000, 9999);
  const size_t sign = cell.find_last_of("+-");
  if (sign == cell.npos) return std::nullopt;
  const size_t after = std::min(cell.find(' ', sign), cell.size());
  const std::optional<int64_t> offset = ParseAfterSeconds(cell.substr(sign, after - sign));
  if (!offset) return std::nullopt;
  const std::optional<int64_t> local =
      ParseWrittenDate(StrCat(pattern.substr(0, zone), pattern.substr(zone + 2)).c_str(),
                       StrCat(cell.substr(0, sign), cell.substr(after)));
  return local ? std::optional(*local + *offset) : std::nullopt;
}

// A column with a gap may have been written as floats.
std::optional<int64_t> ParseDigits(const char* pattern, size_t digits, std::string_view cell) {
  std::string room;
  if (const std::optional<int64_t> whole = ParseWholeFloat(cell)) cell = room = StrCat(*whole);
  if (cell.size() != digits || !IsDigits(cell)) return std::nullopt;
  return ParsePattern(pattern, cell, 1900, 2099);
}

std::optional<int64_t> ParseSpreadsheetDays(std::string_view cell) {
  constexpr double kYear1955 = 20090;
  constexpr double kYear1970 = 25569;
  constexpr double kYear2100 = 73051;
  // With five digits before it, either mark is the decimal one.
  const bool has_comma = cell.size() > 5 && cell[5] == ',';
  const double days = (has_comma ? ParseWithDecimal(cell, ',') : ParseWideNumber(cell)).value_or(0);
  if (days < kYear1955 || days >= kYear2100) return std::nullopt;
  return std::llround((days - kYear1970) * kSecondsInADay);
}

std::optional<int64_t> ParseTimeAs(const char* format, std::string_view cell) {
  const std::string_view name = format;
  if (name == kIsoFormat) return ParseIsoTime(cell);
  if (name == kSecondsFormat) return ParseUnixTime(cell);
  if (name == kSpreadsheetFormat) return ParseSpreadsheetDays(cell);
  if (name == kUnixFormat) {
    const std::optional<int64_t> seconds = ParseUnixTime(cell);
    return seconds >= kUnix1980 && seconds < kUnix2100 ? seconds : std::nullopt;
  }
  const size_t digits = DigitsOfPattern(name);
  return digits > 0 ? ParseDigits(format, digits, cell) : ParseWrittenDate(format, cell);
}

// For a format that is only a guess. 1709251200 is a Unix time, and not 25 September 2017.
std::optional<int64_t> GuessTimeAs(const char* format, std::string_view cell) {
  if (cell.starts_with('1') && std::string_view(format) == "%y%m%d%H%M") return std::nullopt;
  return ParseTimeAs(format, cell);
}

std::optional<int64_t> ParseInAnyColumn(std::string_view format, std::string_view cell) {
  // Such a pattern may have the day before the month.
  if (format.starts_with("%Y-") || format.starts_with("%Y/")) return std::nullopt;
  if (const std::optional<int64_t> seconds = ParseIsoTime(cell)) return seconds;
  const auto fits = [&](const char* other) { return GuessTimeAs(other, cell).has_value(); };
  if ((format != kIsoFormat && format != kUnixFormat) || std::ranges::any_of(kDatesAsNumbers, fits))
    return std::nullopt;
  const std::optional<int64_t> seconds = ParseUnixTime(cell);
  return seconds < kUnix2100 ? seconds : std::nullopt;
}

}  // namespace

void CheckTimeFormat(std::string_view format) {
  Require((format.contains('%') && format != "%s") || format == kIsoFormat ||
              format == kUnixFormat || format == kSecondsFormat || format == kSpreadsheetFormat,
          Quoted{format}, " is not a date's pattern, such as '%d/%m/%Y %H:%M', nor iso, unix, ",
          "seconds or spreadsheet");
  constexpr size_t kLongestPattern = 100;
  Require(format.size() <= kLongestPattern, "the pattern is longer than ", kLongestPattern,
          " bytes");
  // The library would take a field's width, and overflow on a long one.
  for (size_t at = format.find('%'); at != format.npos; at = format.find('%', at + 2)) {
    const std::string_view field = format.substr(at, 2);
    Require(field.size() == 2 && std::string_view("aAbBdDefFhHIjmMnpRStTyYzZ%").contains(field[1]),
            Quoted{format}, " has the field ", Quoted{field}, ", which cannot be read");
  }
}

const std::vector<std::string>& UsualTimeFormats() {
  static const std::vector<std::string> formats = [] {
    std::vector<std::string> all = {
        "%d/%m/%Y",      "%m/%d/%Y",          "%d-%m-%Y",      "%m-%d-%Y",     "%d.%m.%Y",
        "%Y.%m.%d",      "%d/%m/%y",          "%m/%d/%y",      "%y/%m/%d",     "%d-%m-%y",
        "%m-%d-%y",      "%y-%m-%d",          "%d.%m.%y",      "%d %b %Y",     "%d-%b-%Y",
        "%d-%b-%y",      "%b %d, %Y",         "%b %d %Y",      "%a, %d %b %Y", "%d/%b/%Y:%T",
        "%Y%m%dT%H%M%S", "%a %b %d %T %z %Y", "%a %b %e %T %Y"};
    all.append_range(kDatesAsNumbers);
    all.emplace_back(kUnixFormat);
    return all;
  }();
  return formats;
}

std::optional<TimeReadings> ReadTime(std::span<const std::string> formats, std::string_view cell) {
  std::optional<TimeReadings> readings;
  const auto add = [&](std::optional<int64_t> seconds) {
    if (!seconds) return;
    const TimeReadings so_far = readings.value_or(TimeReadings{*seconds, *seconds});
    readings = {std::min(so_far.earliest, *seconds), std::max(so_far.latest, *seconds)};
  };
  const auto parse = formats.size() == 1 ? ParseTimeAs : GuessTimeAs;
  for (const std::string& format : formats) add(parse(format.c_str(), cell));
  if (!readings) add(ParseInAnyColumn(formats.front(), cell));
  return readings;
}

TimeVotes::TimeVotes(std::string known) : known_(std::move(known)) {
  for (const std::string& format : UsualTimeFormats()) candidates_.push_back({format});
}

void TimeVotes::Add(std::string_view cell) {
  // A format that is so far behind is tried no more.
  constexpr int64_t kHopelessLead = 100;
  ++cells_;
  if (!known_.empty() && ParseTimeAs(known_.c_str(), cell)) ++known_fits_;
  if (ParseIsoTime(cell)) return;
  ++voters_;
  const bool is_number = ParseWideNumber(cell).has_value();
  numbers_ += is_number ? 1 : 0;
  for (Candidate& candidate : candidates_) {
    if (candidate.fits + kHopelessLead < most_fits_) continue;
    if (GuessTimeAs(candidate.format.data(), cell))
      most_fits_ = std::max(most_fits_, ++candidate.fits);
  }
}

// Any number is a count of seconds, and hardly any run of Unix times is also one of dates.
std::vector<std::string> TimeVotes::BestFits() const {
  const bool of_numbers = 2 * numbers_ > voters_;
  int64_t most = of_numbers ? numbers_ - numbers_ / 10 : 1;
  std::vector<std::string> best;
  for (const auto& [format, fits] : std::span(candidates_).first(candidates_.size() - 1)) {
    if (fits > most) best.clear();
    if (fits >= most) best.emplace_back(format);
    most = std::max(most, fits);
  }
  if (!best.empty()) return best;
  if (!of_numbers) return {std::string(kIsoFormat)};
  return {std::string(2 * candidates_.back().fits > numbers_ ? kUnixFormat : kSecondsFormat)};
}

std::vector<std::string> TimeVotes::Leaders() const {
  if (cells_ == 0 && known_.empty()) return UsualTimeFormats();
  const bool yields = std::ranges::contains(UsualTimeFormats(), known_) &&
                      (known_ != kUnixFormat || cells_ > 1) && cells_ > 0;
  // A format of the user's own, or a count of seconds, stands for as long as it fits.
  if (!known_.empty() && !yields && known_fits_ >= cells_ - cells_ / 10) return {known_};
  return BestFits();
}

std::vector<std::string> TimeVotes::Winners() const {
  std::vector<std::string> leaders = Leaders();
  // Any number is a count of seconds, so that is no sign of another format.
  const bool stays = std::ranges::contains(leaders, known_) ||
                     (!known_.empty() && leaders.front() == kSecondsFormat);
  return stays ? std::vector{known_} : leaders;
}

}  // namespace hedgerow
