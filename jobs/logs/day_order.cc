#include "jobs/logs/day_order.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>

#include "data/cells.h"
#include "data/partitions.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

constexpr std::string_view kDigits = "0123456789";

struct Date {
  int year;
  // The month and the day, unless the year is last, when it may be the other way round.
  int first;
  int second;
  bool year_last = false;

  // Nothing if there is no such day.
  std::optional<int32_t> Read(bool day_first) const {
    const int month = year_last && day_first ? second : first;
    const int day = first + second - month;
    const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                           std::chrono::day(day)};
    if (year < 1970 || year > 2099 || !date.ok()) return std::nullopt;
    return year * 10000 + month * 100 + day;
  }
};

struct DigitRun {
  // Between it and the run before.
  std::string_view gap;
  std::string_view digits;

  int Number(size_t from = 0, size_t count = 4) const {
    return std::stoi(std::string(digits.substr(from, count)));
  }
  // As in 2024-03-01, 2024/3/1 and year=2024/month=3/day=1.
  bool GoesOnWithDate() const {
    return (gap.size() == 1 && std::string_view("-_./").contains(gap)) ||
           (gap.starts_with('/') && gap.ends_with('='));
  }
};

std::vector<DigitRun> DigitRunsOf(std::string_view text) {
  std::vector<DigitRun> runs;
  for (size_t begin = 0; (begin = text.find_first_of(kDigits)) != std::string_view::npos;) {
    const size_t end = std::min(text.find_first_not_of(kDigits, begin), text.size());
    runs.push_back({text.substr(0, begin), text.substr(begin, end - begin)});
    text.remove_prefix(end);
  }
  return runs;
}

std::optional<Date> DateAt(std::span<const DigitRun> runs) {
  const auto length = [&](size_t i) { return runs[i].digits.size(); };
  std::optional<Date> date;
  if (length(0) >= 8 && length(0) <= 14 && length(0) % 2 == 0) {
    date = {runs[0].Number(), runs[0].Number(4, 2), runs[0].Number(6, 2)};
  } else if (runs.size() >= 3 && runs[1].GoesOnWithDate() && runs[2].GoesOnWithDate() &&
             length(1) <= 2) {
    if (length(0) == 4 && length(2) <= 2) {
      date = {runs[0].Number(), runs[1].Number(), runs[2].Number()};
    } else if (length(0) <= 2 && length(2) == 4) {
      date = {runs[2].Number(), runs[0].Number(), runs[1].Number(), true};
    }
  }
  return date && (date->Read(false) || date->Read(true)) ? date : std::nullopt;
}

// The part of the path that may date the log. Higher folders, such as a backup's, have dates too.
std::string_view OwnPartOf(const DataFile& file) {
  const std::string_view path = file.path;
  const std::string& entry = file.listed_by;
  const size_t wildcard = entry.find_first_of("*?[");
  size_t start =
      path.rfind('/', entry.empty() ? std::string::npos : std::min(wildcard, entry.size()));
  while (start != std::string_view::npos && start > 0) {
    const size_t above = path.rfind('/', start - 1);
    const std::string_view folder = path.substr(above + 1, start - above - 1);
    if (!folder.contains('=') &&
        folder.find_first_not_of("0123456789-_.") != std::string_view::npos) {
      break;
    }
    start = above;
  }
  return path.substr(start + 1);
}

// A partition's date wins over a later one, which may be the time of writing.
std::optional<Date> FindDate(const DataFile& file) {
  const std::vector<DigitRun> runs = DigitRunsOf(OwnPartOf(file));
  std::optional<Date> found;
  for (size_t i = 0; i < runs.size(); ++i) {
    const std::optional<Date> date = DateAt(std::span(runs).subspan(i));
    if (!date) continue;
    if (runs[i].gap.ends_with('=')) return date;
    found = date;
    if (runs[i].digits.size() < 8) i += 2;
  }
  return found;
}

// What a path says of a log's age.
struct Age {
  std::optional<Date> date;
  // Without an archive's ending or a rotator's number.
  std::string name;
  // As in clicks.log.2, which is older than clicks.log.1 and clicks.log.
  int rotations = 0;
  // It has such a number, but it is not certain that a rotator gave it.
  bool is_doubtful = false;
};

Age AgeOf(const DataFile& file, const std::set<std::string_view>& listed) {
  const std::string name(WithoutArchiveEnding(file.path));
  Age age{FindDate(file), name};
  const size_t start = name.rfind('/') + 1;
  std::vector<std::string> words = Split(name.substr(start), '.');
  for (size_t i = words.size() - 1; i > 0 && i + 2 >= words.size(); --i) {
    if (!IsDigits(words[i]) || words[i].size() > 4) continue;
    const int number = std::stoi(words[i]);
    const bool follows_extension = i > 1 && i + 1 == words.size() && !IsDigits(words[i - 1]);
    words.erase(words.begin() + static_cast<ptrdiff_t>(i));
    const std::string current = name.substr(0, start) + Join(words, ".");
    age.is_doubtful = !listed.contains(current);
    if (!age.is_doubtful || follows_extension) {
      age.name = current;
      age.rotations = number + 1;
    }
    break;
  }
  return age;
}

// Logs without a date come last, as the one that is still being written has none.
std::vector<size_t> Sorted(const std::vector<Age>& ages, bool day_first) {
  std::vector<size_t> order(ages.size());
  std::iota(order.begin(), order.end(), 0);
  const auto day = [&](const Age& age) {
    return (age.date ? age.date->Read(day_first) : std::nullopt).value_or(INT32_MAX);
  };
  std::ranges::stable_sort(order, [&](size_t i, size_t j) {
    const Age& a = ages[i];
    const Age& b = ages[j];
    if (day(a) != day(b)) return day(a) < day(b);
    return a.name != b.name ? NaturalLess(a.name, b.name) : a.rotations > b.rotations;
  });
  return order;
}

// Whether the names differ as day9 and day10 do. Two numbers that differ, or one of six to eight
// digits, do not count: they may be a date in any order.
bool DifferInOneCounter(std::string_view a, std::string_view b) {
  const std::vector<DigitRun> of_a = DigitRunsOf(a);
  const std::vector<DigitRun> of_b = DigitRunsOf(b);
  if (of_a.size() != of_b.size() ||
      a.substr(a.find_last_of(kDigits) + 1) != b.substr(b.find_last_of(kDigits) + 1)) {
    return false;
  }
  int differences = 0;
  for (size_t i = 0; i < of_a.size(); ++i) {
    if (of_a[i].gap != of_b[i].gap) return false;
    if (of_a[i].digits == of_b[i].digits) continue;
    const size_t digits = of_a[i].digits.size();
    differences += digits >= 6 && digits <= 8 ? 2 : 1;
  }
  return differences <= 1;
}

// Whether the names alone show that `a` comes before `b`, as they are sorted.
bool IsPlainlyOlder(const Age& a, const Age& b) {
  if (a.date) return b.date || a.name.starts_with(b.name.substr(0, b.name.rfind('.')));
  const auto whole = [](const Age& age) {
    return AreParts(age.name, age.name) ? age.name.substr(0, age.name.rfind('/') + 1) : age.name;
  };
  return !a.is_doubtful && !b.is_doubtful && DifferInOneCounter(whole(a), whole(b));
}

[[noreturn]] void RefuseOrder(const LogName& a, const LogName& b, const char* reason) {
  Refuse("cannot tell whether ", Quoted{a.file.path}, " or ", Quoted{b.file.path},
         " is older: ", reason,
         "; put dates such as 2026-03-01 in the names, or list the files oldest first");
}

}  // namespace

bool AreParts(const std::string& a, const std::string& b) {
  const size_t name = a.rfind('/') + 1;
  const std::string start = a.substr(0, name) + "part-";
  const std::vector<DigitRun> runs = DigitRunsOf(std::string_view(a).substr(name));
  return a.starts_with(start) && b.starts_with(start) && !runs.empty() &&
         runs[0].digits.size() >= 5;
}

std::optional<int32_t> DateInPath(const DataFile& file) {
  const std::optional<Date> date = FindDate(file);
  if (!date) return std::nullopt;
  return date->year * 10000 + date->first * 100 + date->second;
}

bool NamesOneDay(const DataFile& file) {
  std::string stem = LowerCase(file.path.substr(file.path.rfind('/') + 1));
  stem = stem.substr(0, stem.find('.'));
  const bool is_numbered = !stem.empty() && kDigits.contains(stem.back());
  stem.resize(stem.find_last_not_of("0123456789-_") + 1);
  return FindDate(file) || (is_numbered && (stem.empty() || stem == "d" || stem.ends_with("day")));
}

std::vector<std::string> DateColumnsOf(const DataFile& file) {
  const std::vector<Partition> partitions = PartitionsOf(file);
  for (size_t first = 0; first < partitions.size(); ++first) {
    std::vector<std::string> columns;
    std::string values;
    for (const Partition& partition : std::span(partitions).subspan(first)) {
      if (!IsDigits(partition.value.substr(0, 1))) break;
      columns.push_back(partition.column);
      values += partition.value + "/";
      if (DateAt(DigitRunsOf(values))) return columns;
    }
  }
  return {};
}

std::vector<std::vector<size_t>> OrderDays(const std::vector<LogName>& logs,
                                           const std::vector<DataFile>& listed) {
  if (logs.empty()) return {};
  std::set<std::string_view> names;
  bool may_be_day_first = true;
  bool may_be_month_first = true;
  bool named = true;
  for (const DataFile& file : listed) {
    named &= file.listed_by.empty();
    names.insert(WithoutArchiveEnding(file.path));
    const std::optional<Date> date = FindDate(file);
    may_be_day_first &= !date || date->Read(true);
    may_be_month_first &= !date || date->Read(false);
  }
  std::vector<Age> ages;
  ages.reserve(logs.size());
  for (const LogName& log : logs) ages.push_back(AgeOf(log.file, names));

  std::vector<size_t> order = Sorted(ages, may_be_day_first);
  const bool keeps_order = named && std::ranges::any_of(ages, [](const Age& age) {
                             return !age.date || age.date->year_last;
                           });
  if (keeps_order) {
    std::ranges::sort(order);
  } else if (may_be_day_first == may_be_month_first) {
    const std::vector<size_t> other = Sorted(ages, !may_be_day_first);
    const auto [a, b] = std::ranges::mismatch(order, other);
    if (a != order.end()) RefuseOrder(logs[*a], logs[*b], "the day or the month may come first");
  }

  std::vector<std::vector<size_t>> days = {{order.front()}};
  for (size_t i = 1; i < order.size(); ++i) {
    const LogName& before = logs[order[i - 1]];
    const LogName& log = logs[order[i]];
    const std::optional<int32_t> date = DateInPath(log.file);
    if (date ? date != DateInPath(before.file) : !AreParts(before.file.path, log.file.path)) {
      if (!keeps_order && before.modified > log.modified &&
          !IsPlainlyOlder(ages[order[i - 1]], ages[order[i]])) {
        RefuseOrder(before, log, "the names suggest one order, and the times of writing another");
      }
      days.emplace_back();
    }
    days.back().push_back(order[i]);
  }
  return days;
}

}  // namespace hedgerow
