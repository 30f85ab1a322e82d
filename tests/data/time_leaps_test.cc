#include "data/batching/time_leaps.h"

#include <random>

#include "data/batching/batch_stream.h"
#include "data/features/timestamp.h"
#include "tests/data/tables.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

// Days count from 2020-01-01 here.
constexpr int64_t kDayZero = 18262;
constexpr int64_t kIn1970 = -kDayZero;
constexpr int64_t kIn2262 = 88400;

using DayList = std::vector<int64_t>;

class TimeLeaps : public ::testing::Test {
 protected:
  struct Step {
    // Each example's own day, and after an @ that of its batch if it is another.
    std::string examples;
    std::optional<int64_t> day;
    DataPosition position;
  };

  std::vector<Step> Steps(const std::vector<DayList>& files, ReadOptions options) const {
    std::vector<std::string> paths;
    for (const DayList& days : files) {
      std::string text = "y,t,n\n";
      for (const int64_t day : days) text += StrCat("1,", DateOf(kDayZero + day), ",", day, "\n");
      paths.push_back(folder_.Write(StrCat(paths.size(), ".csv"), text));
    }
    options.purpose = Purpose::kTraining;
    options.carried = {"n"};
    std::vector<Batch> slots(2);
    BatchStream stream(LocalFileSystem(), ListDataFiles(LocalFileSystem(), Join(paths, ",")),
                       TableSchema("column { name: 'y' role: LABEL } column { name: 'n' } "
                                   "column { name: 't' role: TIME }"),
                       options, slots, [](size_t /*slot*/) {});
    std::vector<Step> steps;
    while (const std::optional<size_t> slot = stream.Next()) {
      const Batch& batch = slots[*slot];
      const std::string day = batch.day ? StrCat(*batch.day - kDayZero) : "none";
      steps.push_back({"", batch.day, stream.position()});
      for (int64_t i = 0; i < batch.examples; ++i) {
        const std::string_view own = batch.carried.at(i, 0);
        steps.back().examples += StrCat(own, own == day ? "" : "@" + day, " ");
      }
    }
    return steps;
  }

  static std::string TextOf(std::span<const Step> steps) {
    std::string text;
    for (const Step& step : steps) text += step.examples;
    return std::string(Trim(text));
  }

  // Skips the bad lines.
  std::string Read(const std::vector<DayList>& files, std::optional<int64_t> latest = {}) const {
    if (latest) *latest += kDayZero;
    return TextOf(Steps(files, {.files = {.max_bad_lines = 9}, .latest_day = latest}));
  }

  std::string Cache() const { return folder_.Path("cache"); }

 private:
  TempFolder folder_;
};

TEST_F(TimeLeaps, ALoneOneIsABadLineWhereverItStands) {
  for (const int64_t leap : {int64_t{4}, int64_t{31}, int64_t{365}, kIn2262}) {
    for (size_t place = 0; place <= 6; ++place) {
      // A last example may well follow a holiday.
      if (leap == 4 && place == 6) continue;
      SCOPED_TRACE(StrCat(leap, " at ", place));
      DayList days = {0, 0, 0, 1, 1, 1};
      days.insert(days.begin() + static_cast<int64_t>(place), leap);
      EXPECT_EQ(Read({days}), "0 0 0 1 1 1");
      EXPECT_EQ(Read({days}, -1), "0 0 0 1 1 1");
      EXPECT_EQ(Read({days, {1, 2}}), "0 0 0 1 1 1 1 2");
      EXPECT_THAT([&] { Steps({days}, {}); },
                  Refuses(StrCat("0.csv:", place + 2), DateOf(kDayZero + leap)));
    }
  }
  EXPECT_EQ(Read({{0, 7, 14, 52, 28, 35, 42, 49, 56}}), "0 7 14 28 35 42 49 56");
  EXPECT_EQ(Read({{0, 7, 14, 52}}), "0 7 14");
  EXPECT_EQ(Read({{0, 0, kIn2262, 0, 0, 40}}), "0 0 0 0");
  EXPECT_EQ(Read({{0}, {31}}), "0");
  EXPECT_EQ(Read({{0, 0, 0, 4}}), "0 0 0 4@0") << "it is trained on, and ends no day";
  EXPECT_EQ(Read({{0, 0, kIn2262, kIn2262}}), "0 0");
}

TEST_F(TimeLeaps, AnEarlyTimeEndsNoDays) {
  EXPECT_EQ(Read({{kIn1970, 0, 0, 1}}), "0 0 1");
  EXPECT_EQ(Read({{-31, 0, 0, 1}}), "-31@none 0 0 1");
  EXPECT_EQ(Read({{0, kIn1970, 0, 0, 1}}), "0@none 0 0 1");
  EXPECT_EQ(Read({{7, kIn1970, 14}}, 0), "7 -18262@7 14");
  EXPECT_EQ(Read({{7, kIn1970, 7, 365}}, 7), "7 -18262@7 7");
}

TEST_F(TimeLeaps, PausesAndSparseLogsPass) {
  EXPECT_EQ(Read({{0, 0, 400, 400}}), "0 0 400 400");
  EXPECT_EQ(Read({{0, 0, 40}, {40, 41}}), "0 0 40 40 41");
  EXPECT_EQ(Read({{40, 40}}, 0), "40 40");
  EXPECT_EQ(Read({{0, 1, 2, 3}}), "0 1 2 3");
  EXPECT_EQ(Read({{0, 7, 14, 21}}), "0 7 14 21");
  EXPECT_EQ(Read({{0, 31, 60, 91}}), "0 31 60 91");
  EXPECT_EQ(Read({{0}, {7}, {14}}), "0 7 14");
  EXPECT_EQ(Read({{7, 14, 21}, {15, 16}}, 0), "7 14 21@14 15 16");
}

TEST_F(TimeLeaps, ADayBeginsOnlyOnceTheLogStaysThere) {
  EXPECT_EQ(Read({{0, 0, 9, 0, 0, 9, 9}}), "0 0 9@0 0 0 9 9");
  EXPECT_EQ(Read({{0, 0, 99, 99, 0, 0}}), "0 0 99@0 99@0 0 0");
}

TEST_F(TimeLeaps, OnlyALatestDayInTheFutureIsTakenBack) {
  EXPECT_EQ(Read({{0, 0, 0, 1}}, kIn2262), "0 0 0 1");
  EXPECT_EQ(Read({{0, kIn2262, kIn2262}}, kIn2262), "0@88400 88400 88400");
  EXPECT_EQ(Read({{0, 0, 0, 1}}, 900), "0@900 0@900 0@900 1@900");
}

TEST_F(TimeLeaps, BatchesTheCacheAndResumingChangeNoVerdict) {
  std::mt19937 random(1);
  std::vector<DayList> files(3);
  int64_t now = 0;
  for (size_t i = 0; i < 150; ++i) {
    if (random() % 8 == 0) now += 1 + static_cast<int64_t>(random() % 5);
    const int64_t error = random() % 12 == 0 ? static_cast<int64_t>(random() % 200) - 50 : 0;
    files[i / 50].push_back(now + error);
  }
  ReadOptions options = {.sampling = {.holdout = 0.2}, .files = {.max_bad_lines = 99}};
  const std::string whole = TextOf(Steps(files, options));
  EXPECT_LT(std::ranges::count(whole, ' '), 118) << "some lines are skipped";
  options.batch_size = 3;
  const std::vector<Step> steps = Steps(files, options);
  EXPECT_EQ(TextOf(steps), whole);
  options.files.cache = Cache();
  for (size_t done = 1; done < steps.size(); ++done) {
    options.start = steps[done - 1].position;
    options.latest_day = steps[done - 1].day;
    EXPECT_EQ(TextOf(Steps(files, options)), TextOf(std::span(steps).subspan(done))) << done;
  }
}

}  // namespace
}  // namespace hedgerow::testing
