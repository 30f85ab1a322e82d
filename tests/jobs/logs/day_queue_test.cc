#include "jobs/logs/day_queue.h"

#include <gmock/gmock.h>

#include "data/batching/batch_stream.h"
#include "executor/program/program_io.h"
#include "jobs/logs/day_figures.h"
#include "jobs/setup/data_setup.h"
#include "tests/support/click_rows.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

class DayQueueTest : public ::testing::Test {
 protected:
  static constexpr int64_t kRows = 20000;

  DayQueueTest() {
    files_.MakeDirectory("/logs");
    files_.MakeDirectory("m");
    Put("/logs/a.log", ClickLog(0, kRows));
    const Program program = ReadProgram(LocalFileSystem(), SourcePath("models/lr.pbtxt"));
    source_.files = ListDataFiles(files_, "/logs");
    source_.schema =
        SchemaOfNewModel({files_, source_.files, source_.options, NeedsOf(program)}, nullptr);
  }

  void Put(const std::string& path, std::string_view text) {
    files_.Create(path)->WriteAt(0, text);
  }

  // Reads what is new.
  void RunJob() {
    source_.files = ListDataFiles(files_, "/logs");
    DayQueue queue(source_, "m", model_);
    queue.Survey();
    while (const std::optional<Day> day = queue.Next()) {
      Batch batch;
      BatchStream stream(files_, day->Files(), source_.schema, {}, {&batch, 1},
                         [](size_t /*slot*/) {});
      while (stream.Next()) continue;
      queue.Finish(*day);
    }
    queue.SaveStamps();
  }

  MemoryFileSystem files_;
  Dataset source_{.file_system = &files_, .files = {}, .schema = {}};
  proto::Manifest model_;
};

TEST_F(DayQueueTest, ARunWithNothingNewReadsNoLog) {
  RunJob();
  source_.files = ListDataFiles(files_, "/logs");
  int calls = 0;
  files_.before_call = [&](const std::string& path) { calls += path == "/logs/a.log" ? 1 : 0; };
  DayQueue queue(source_, "m", model_);
  queue.Survey();
  EXPECT_EQ(queue.Next().has_value(), false);
  EXPECT_EQ(calls, 1) << "only its stamp is asked for";
}

TEST_F(DayQueueTest, LogsJoinedIntoOneFileAreRefused) {
  Put("/logs/b.log", ClickLog(kRows, kRows));
  RunJob();
  Put("/logs/week.log", ClickLog(0, 2 * kRows));
  EXPECT_THAT([&] { RunJob(); }, Refuses("/logs/week.log", "rollback"));
}

proto::DayFigures Figures(int64_t examples, float loss, float label, float prediction) {
  proto::DayFigures day;
  day.set_examples(examples);
  day.set_loss(loss);
  day.set_label(label);
  day.set_prediction(prediction);
  return day;
}

TEST(DayFigures, OnlyWhatChanceAndDriftCannotExplainIsFar) {
  proto::Manifest model;
  const auto is_far = [&](const proto::DayFigures& day) {
    return FindAnomaly(day, model).has_value();
  };
  EXPECT_FALSE(is_far(Figures(9000, 60, 0.1F, 0.9F))) << "a first day has nothing to go by";
  model.add_log();
  EXPECT_TRUE(is_far(Figures(9000, 60, 0.1F, 0.9F)));
  RememberFigures(Figures(9000, 0.3F, 0.1F, 0.1F), false, model);
  EXPECT_FALSE(is_far(Figures(9000, 0.5F, 0.2F, 0.12F)));
  EXPECT_FALSE(is_far(Figures(5, 1, 0.4F, 0.1F)));
  EXPECT_FALSE(is_far(Figures(20, 0.1F, 0, 0.1F)));
  EXPECT_TRUE(is_far(Figures(5, 900, 0.2F, 0.5F)));
  EXPECT_TRUE(is_far(Figures(9000, 0.7F, 0.1F, 0.1F)));
  EXPECT_TRUE(is_far(Figures(9000, 0.4F, 0.1F, 0.4F)));
  const proto::DayFigures rare = Figures(9000, 0.06F, 0.01F, 0.012F);
  EXPECT_TRUE(is_far(rare));
  RememberFigures(rare, false, model);
  EXPECT_FALSE(is_far(rare)) << "it is like the day that was accepted";
}

}  // namespace
}  // namespace hedgerow::testing
