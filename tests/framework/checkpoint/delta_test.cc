#include <gmock/gmock.h>

#include <cmath>

#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"
#include "tests/framework/checkpoint/sample_chain.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::Key;
using Parts = SavedModel::Parts;

class CheckpointDelta : public ::testing::Test {
 protected:
  // Whether a new writer that continues from the model saves `scope` as a delta.
  bool ResumesWithDelta(Scope scope, const std::string& from = "model") {
    const SavedModel saved(files_, from);
    saved.LoadInto(scope, Parts::kAll);
    ModelWriter writer(files_, "model", {.deltas = 9});
    writer.ContinueFrom(saved.manifest().id());
    LiveADay(scope, 50);
    const bool delta = writer.Save({}, {}, scope).delta;
    EXPECT_TRUE(ImageOf(files_, "model") == ImageOf(scope));
    return delta;
  }

  MemoryFileSystem files_;
};

TEST_F(CheckpointDelta, CarriesRemovalsAndReturns) {
  Scope scope;
  Table& table = scope.Add("t", Variable(MakeTable(2, 4))).table();
  ModelWriter writer(files_, "model", {.deltas = 2});
  const auto save = [&](bool delta) {
    EXPECT_EQ(writer.Save({}, {}, scope).delta, delta);
    EXPECT_TRUE(ImageOf(files_, "model") == ImageOf(scope));
    Variable loaded(MakeTable(2, 3));
    SavedModel(files_, "model").LoadVariable("t", loaded, false);
    return ContentsOf(loaded.table());
  };
  See(table, {1, 2});
  EXPECT_THAT(save(false), ElementsAre(Key(1), Key(2)));
  table.Erase(std::vector<uint64_t>{1});
  EXPECT_THAT(save(true), ElementsAre(Key(2)));
  See(table, {1});
  table.Erase(std::vector<uint64_t>{2});
  EXPECT_THAT(save(true), ElementsAre(Key(1)));
}

TEST_F(CheckpointDelta, HoldsOnlyWhatChangedButCountsTheWholeModel) {
  Scope scope = TrainedSample(1, 1000, 1);
  ModelWriter writer(files_, "model", {.deltas = 1});
  writer.Save({}, {}, scope);
  See(scope.Get("linear").table(), RandomKeys(3, 1));
  const SaveResult result = writer.Save({}, {}, scope);

  const Image image = FilesUnder(files_, result.path);
  EXPECT_EQ(image.at("table-0").size(), 16);
  EXPECT_EQ(image.at("table-1").size(), 16 + 3 * 20);
  int64_t bytes = 0;
  for (const auto& [name, contents] : image) bytes += std::ssize(contents);
  EXPECT_THAT(result, FieldsAre(2, true, bytes, "model/hedgerow-000002",
                                SavedModel(files_, "model").manifest().id(), false));
  EXPECT_EQ(SavedModel(files_, "model").manifest().table(1).shard(0).rows(), 1000);
}

TEST_F(CheckpointDelta, KeepsTheNewestStatesAndWhatTheyNeed) {
  const auto kept = [&](SaveOptions options, int days) {
    MemoryFileSystem files;
    SaveDays(files, "model", options, days);
    EXPECT_EQ(files.List("model").size(), ListGenerations(files, "model").size() + 1);
    return Kept(files, "model");
  };
  EXPECT_EQ(kept({.keep = 2}, 4), "full 3, full 4");
  EXPECT_EQ(kept({.deltas = 2}, 3), "full 1, delta 2, delta 3");
  EXPECT_EQ(kept({.keep = 1, .deltas = 2}, 4), "full 4");
  EXPECT_EQ(kept({.deltas = 2}, 4), "full 1, delta 2, delta 3, full 4");
  EXPECT_EQ(kept({.keep = 2, .deltas = 2}, 5), "full 4, delta 5");
}

TEST_F(CheckpointDelta, FallsBackToAFullSave) {
  SaveDays(files_, "model", {}, 1);
  EXPECT_TRUE(ResumesWithDelta(EmptySample(2)));
  EXPECT_FALSE(ResumesWithDelta(EmptySample(3)));
  EXPECT_FALSE(ResumesWithDelta(EmptySample(3, {kSteps, kMoment})));
  EXPECT_FALSE(ResumesWithDelta(EmptySample(3, {kSteps, kMoment, {"velocity"}})));
  SaveDays(files_, "model", {}, 1);
  SaveDays(files_, "other", {}, 1, 7);
  EXPECT_FALSE(ResumesWithDelta(EmptySample(2), "other"));

  Scope scope = TrainedSample(1);
  ModelWriter writer(files_, "new", {.deltas = 9});
  writer.Save({}, {}, scope);
  AddParameter(scope, "extra", {1});
  const SaveResult base = writer.Save({}, {}, scope);
  EXPECT_FALSE(base.delta);
  files_.Remove(base.path + "/table-0");
  EXPECT_FALSE(writer.Save({}, {}, scope).delta);
}

TEST_F(CheckpointDelta, ASaveInARunMakesNoMoreCallsOnALongerChain) {
  Scope scope = TrainedSample(1);
  ModelWriter writer(files_, "model", {.deltas = 99});
  std::vector<int> calls;
  files_.before_call = [&](const std::string& /*path*/) { ++calls.back(); };
  for (uint64_t step = 0; step < 12; ++step) {
    calls.push_back(0);
    cpu::RunWithThreads(1, [&] {
      EXPECT_EQ(writer.Save({}, {.step = step}, scope, SaveKind::kUnfinished).delta, step > 0);
    });
  }
  files_.before_call = nullptr;
  EXPECT_EQ(calls.back(), calls[3]);
}

TEST_F(CheckpointDelta, ARunMendsAChainThatHasLostAFile) {
  for (const auto& [lost, kind] : {std::pair(1, SaveKind::kUnfinished),
                                   {2, SaveKind::kFinished},
                                   {3, SaveKind::kUnfinished}}) {
    MemoryFileSystem files;
    Scope scope = TrainedSample(1);
    ModelWriter writer(files, "model", {.deltas = 9});
    for (int i = 0; i < 3; ++i) writer.Save({}, {}, scope, SaveKind::kUnfinished);
    files.Remove(PathOf("model", lost) + "/table-0");
    EXPECT_FALSE(writer.Save({}, {}, scope, kind).delta) << lost;
    EXPECT_TRUE(ImageOf(files, "model") == ImageOf(scope));
  }
}

// Changes a few of the keys, and returns whether the table can still list what has changed.
bool ChangeAFew(Table& table, const std::vector<uint64_t>& keys, int round) {
  const std::vector<uint64_t> few = {keys[round], keys[round + 1], static_cast<uint64_t>(round)};
  See(table, few);
  See(table, few);
  table.Erase(std::span(few).first(round % 3));
  if (round % 2 == 0) See(table, few);
  *table.Put(keys[100 + round], 5, 0) = 1;
  const std::array<const float*, 1> row = {table.Put(keys[200], 5, 0)};
  const uint32_t count = 7;
  table.Overwrite({&keys[300 + round], 1}, &count, row.data());
  RowLocations found;
  table.Find({&keys[400 + round], 1}, found, nullptr);
  if (round == 3) table.Apply(found, [](int64_t, std::span<float* const> rows) { *rows[0] = 2; });
  if (round == 5) table.MarkChanged(&(*found.rows[0] = 3));
  if (round == 7) See(table, keys);
  return round != 3 && round != 5 && round != 7;
}

TEST_F(CheckpointDelta, FindsAFewChangesByTheirListAndOthersByAScan) {
  Scope scope;
  Table& table = scope.Add("t", Variable(MakeTable(1, 3, 2))).table();
  const std::vector<uint64_t> keys = RandomKeys(600, 1);
  See(table, keys);
  See(table, keys);
  ModelWriter writer(files_, "model", {.deltas = 99});
  writer.Save({}, {}, scope);
  for (int round = 0; round < 9; ++round) {
    const bool is_listed = ChangeAFew(table, keys, round);
    EXPECT_EQ(table.TouchedKeys().has_value(), is_listed) << round;
    EXPECT_TRUE(writer.Save({}, {}, scope).delta);
    EXPECT_TRUE(ImageOf(files_, "model") == ImageOf(scope)) << round;
  }
}

TEST_F(CheckpointDelta, LoadsOnlyTheKeysThatHaveChangedSinceAState) {
  // The rows are wide, so that a shard is searched and not just read.
  constexpr int64_t kWidth = 300;
  Scope scope;
  Table& table = scope.Add("t", Variable(MakeTable(kWidth, 2))).table();
  const std::vector<uint64_t> keys = RandomKeys(500, 1);
  See(table, keys);
  ModelWriter writer(files_, "model", {.deltas = 9});
  writer.Save({}, {}, scope);
  See(table, {keys[0], keys[1], 1});
  const uint64_t id = writer.Save({}, {}, scope).id;
  See(table, {keys[1], keys[2], 2, 3});
  writer.Save({}, {}, scope);
  table.Erase(std::vector<uint64_t>{keys[3], 3});
  writer.Save({}, {}, scope);

  const SavedModel saved(files_, "model");
  EXPECT_FALSE(saved.KeysChangedSince(id + 1).has_value());
  KeySelection chosen = saved.KeysChangedSince(id).value();
  EXPECT_EQ(chosen["t"].size(), 5);
  const auto all = ContentsOf(table);
  std::map<uint64_t, KeyContents> expected;
  for (const uint64_t key : {keys[1], keys[2], uint64_t{2}}) expected[key] = all.at(key);
  for (size_t first = 4, end = 5; first < keys.size(); first = std::exchange(end, 3 * end)) {
    for (size_t i = first; i < std::min(end, keys.size()); ++i) {
      chosen["t"].push_back(math::Mix(keys[i]));
      expected[keys[i]] = all.at(keys[i]);
    }
    std::ranges::sort(chosen["t"]);
    Scope part;
    const Table& loaded = part.Add("t", Variable(MakeTable(kWidth, 1 + end % 4))).table();
    saved.LoadInto(part, Parts::kAll, MissingParameter::kFail, &chosen);
    EXPECT_TRUE(ContentsOf(loaded) == expected) << end;
  }
}

TEST_F(CheckpointDelta, AFailedSaveLosesNoChange) {
  Scope scope = TrainedSample(1);
  ModelWriter writer(files_, "model", {.deltas = 9});
  writer.Save({}, {}, scope);
  LiveADay(scope, 2);
  *scope.Get("bias").tensor().data() = NAN;
  EXPECT_THROW(writer.Save({}, {}, scope), Error);
  LiveADay(scope, 3);
  EXPECT_TRUE(writer.Save({}, {}, scope).delta);
  EXPECT_TRUE(ImageOf(files_, "model") == ImageOf(scope));
}

TEST_F(CheckpointDelta, AGenerationOpensAloneOnlyIfItIsFull) {
  const std::vector<Image> days = SaveDays(files_, "model", {.deltas = 1}, 2);
  EXPECT_TRUE(ImageOf(files_, PathOf("model", 1)) == days[0]);
  EXPECT_THAT([&] { SavedModel(files_, PathOf("model", 2)); },
              Refuses(PathOf("model", 2), "parent " + ListGenerations(files_, "model")[0].id));
  EXPECT_TRUE(SavedModel::Exists(files_, "model"));
  EXPECT_FALSE(SavedModel::Exists(files_, PathOf("model", 1)));
}

TEST_F(CheckpointDelta, KeepsClocksPartsAndTheStateThatReadingNeeds) {
  std::vector<StateSpec> states = DecayStampSlices();
  states.push_back(kMoment);
  Scope scope;
  Table& whole = scope.Add("whole", Variable(MakeTable(1, 2, 1, states))).table();
  whole.AddPart(scope.Add("a part", Variable(MakeTable(4, 2))).table());
  *whole.Put(5, 3, 6) = 8;
  ModelWriter writer(files_, "model", {.deltas = 1});
  writer.Save({}, {}, scope);
  whole.SetClock({7, true, {std::log(0.5), 1}, -0.25});
  writer.Save({}, {}, scope);

  const SavedModel saved(files_, "model");
  Scope tool;
  saved.CreateVariables(tool);
  EXPECT_THAT(tool.Get("whole").table().parts(), ElementsAre(&tool.Get("a part").table()));
  Scope scoring;
  const Table& loaded = scoring.Add("whole", Variable(MakeTable(1, 1))).table();
  saved.LoadInto(scoring, Parts::kWeights);
  EXPECT_THAT(loaded.clock(), FieldsAre(7, true, FieldsAre(std::log(0.5), 1), -0.25));
  EXPECT_FALSE(loaded.layout().Has(kMoment.name));
  const Slot slot = loaded.shard(0).Find(5);
  EXPECT_EQ(loaded.DaysUnseen(slot.stats()), 1);
  EXPECT_EQ(*slot.row(), 8);
  float weight = 0;
  loaded.ReadWeights(slot.row(), &weight);
  EXPECT_FLOAT_EQ(weight, 3);
}

TEST_F(CheckpointDelta, SpendsNoBytesOnCountsAndDaysThatAreAllZero) {
  Scope scope;
  Table& table = scope.Add("t", Variable(MakeTable(1, 2))).table();
  ModelWriter writer(files_, "model", {.deltas = 9});
  const auto record_bytes = [&](uint64_t key, uint32_t count, uint32_t day) {
    *table.Put(key, count, day) = 1;
    const std::string path = writer.Save({}, {}, scope).path;
    EXPECT_TRUE(ImageOf(files_, "model") == ImageOf(scope));
    return files_.Stat(path + "/table-0").size - 16;
  };
  EXPECT_EQ(record_bytes(1, 0, 0), 12);
  EXPECT_EQ(record_bytes(2, 0, 1), 20);
  EXPECT_EQ(record_bytes(2, 1, 0), 20);
  EXPECT_EQ(record_bytes(2, 0, 0), 12);
}

TEST_F(CheckpointDelta, LoadsOneVariableWithOrWithoutItsExtraState) {
  SaveDays(files_, "model", {.deltas = 2}, 3);
  const SavedModel saved(files_, "model");
  const ScopeContents all = Load(files_, "model");
  Scope scope = EmptySample(5, {});
  saved.LoadVariable("embedding", scope.Get("embedding"), true);
  saved.LoadVariable("w", scope.Get("w"), false);
  const ScopeContents loaded = ContentsOf(scope);
  EXPECT_EQ(loaded.tables.at("embedding"), all.tables.at("embedding"));
  EXPECT_EQ(loaded.dense.at("w"), all.dense.at("w"));
  EXPECT_FALSE(loaded.dense.contains("w/moment"));
  EXPECT_THAT([&] { saved.LoadVariable("w", scope.Get("linear"), true); }, Refuses("[2, 3]"));
  EXPECT_THAT([&] { saved.LoadVariable("v", scope.Get("w"), true); }, Refuses("no variable 'v'"));
}

}  // namespace
}  // namespace hedgerow::testing
