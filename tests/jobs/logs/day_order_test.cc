#include "jobs/logs/day_order.h"

#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

// The days, with a space between two and a + between the parts of one. The files were written in
// the order in which they are listed.
std::string Ordered(const std::string& names, bool named = false) {
  const std::vector<std::string> paths = Split(names, ' ');
  std::vector<LogName> logs;
  std::vector<DataFile> files;
  for (const std::string& path : paths) {
    files.push_back({.path = "logs/" + path, .size = 1, .listed_by = named ? "" : "logs"});
    logs.push_back({files.back(), std::ssize(logs)});
  }
  std::string text;
  for (const std::vector<size_t>& day : OrderDays(logs, files)) {
    for (const size_t i : day) text += (i == day.front() ? " " : "+") + paths[i];
  }
  return text.substr(1);
}

std::optional<int32_t> DateIn(const std::string& path, const std::string& listed_by = "") {
  return DateInPath({.path = path, .size = 1, .listed_by = listed_by});
}

TEST(DayOrder, FindsDatesAsPeopleWriteThem) {
  for (const char* path :
       {"2024-03-01.csv", "clicks_20240301.gz", "a.log-2024030123", "x/2024/3/1/part-7",
        "year=2024/month=03/day=1/hour=5/a", "dt=2024-03-01/b=c/part-20240302", "2024.03.01",
        "dump-2025-01-01/2024_03_01T05.csv"}) {
    EXPECT_EQ(DateIn(path), 20240301) << path;
  }
  for (const char* path :
       {"day10", "part-00000001", "2024-13-01", "1709251200.log", "/", "/backup-2024-03-01/day1"}) {
    EXPECT_EQ(DateIn(path), std::nullopt) << path;
  }
  EXPECT_EQ(DateIn("logs/eu-2024-03-01/a/b", "logs"), 20240301);
  EXPECT_EQ(DateIn("logs/eu-2024-03-01/a/b", "logs/*/a"), 20240301);
  EXPECT_EQ(DateIn("run-20240301/day1", "run-20240301/"), std::nullopt);
}

TEST(DayOrder, GoesByDatesNumbersAndRotations) {
  EXPECT_EQ(Ordered("day10 day2.gz day1"), "day1 day2.gz day10");
  EXPECT_EQ(Ordered("a.log a.log.1 a.log.10.gz a.log.2"), "a.log.10.gz a.log.2 a.log.1 a.log");
  EXPECT_EQ(Ordered("a.csv a.1.csv a.2.csv"), "a.2.csv a.1.csv a.csv");
  EXPECT_EQ(Ordered("a.log a.log-20240302 a.log-20240301"), "a.log-20240301 a.log-20240302 a.log");
  EXPECT_EQ(Ordered("a/2024-03-02 b/2024-03-01 a/2024-03-01"),
            "a/2024-03-01+b/2024-03-01 a/2024-03-02");
  EXPECT_EQ(Ordered("01.04.2024 31.03.2024"), "31.03.2024 01.04.2024");
  EXPECT_EQ(Ordered("1-1-2025 12-31-2024"), "12-31-2024 1-1-2025");
  EXPECT_EQ(Ordered("d2/part-00000 d1/part-00001 d1/part-00000"),
            "d1/part-00000+d1/part-00001 d2/part-00000");
}

TEST(DayOrder, RefusesWhatItCannotTellUnlessTheUserListsTheFiles) {
  for (const char* names : {"wed thu", "12-31 01-01", "31122025 01012026", "a.log.1 a.log.2",
                            "day.2 day.1", "01-02-2024 02-01-2024"}) {
    EXPECT_THAT([&] { Ordered(names); }, Refuses("cannot tell", "oldest first")) << names;
    EXPECT_EQ(Ordered(names, /*named=*/true), names);
  }
  EXPECT_EQ(Ordered("mon tue"), "mon tue");
  EXPECT_EQ(Ordered("a.log.2 a.log.1"), "a.log.2 a.log.1");
}

TEST(DayOrder, FindsThePartitionColumnsThatHoldTheDate) {
  const auto columns = [](const char* path) { return Join(DateColumnsOf({path, 1}), " "); };
  EXPECT_EQ(columns("t/shop=7/dt=2024-03-09/hour=5/a"), "dt");
  EXPECT_EQ(columns("t/shop=7/year=2024/month=3/day=9/a"), "year month day");
  EXPECT_EQ(columns("t/country=DE/day=3/2024-03-09.csv"), "");
}

}  // namespace
}  // namespace hedgerow::testing
