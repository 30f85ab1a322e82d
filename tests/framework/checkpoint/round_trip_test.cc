#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>

#include "framework/checkpoint/model_writer.h"
#include "kernels/cpu/parallel.h"
#include "tests/framework/checkpoint/sample_model.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using Parts = SavedModel::Parts;

class CheckpointRoundTrip : public ::testing::Test {
 protected:
  void SetUp() override { Save(files_, "model", saved_); }
  void LoadInto(Scope& scope, Parts parts) { SavedModel(files_, "model").LoadInto(scope, parts); }

  MemoryFileSystem files_;
  Scope saved_ = TrainedSample(1, 300);
};

using CheckpointThreads = CheckpointRoundTrip;

TEST_F(CheckpointRoundTrip, KeepsEveryBitOnARealDisk) {
  // Enough keys in one shard for several pieces of rows and of waiting keys.
  Scope scope = EmptySample(1);
  std::vector<uint64_t> keys = RandomKeys(45000, 3);
  keys.insert(keys.end(), {0, 1, uint64_t{1} << 63, UINT64_MAX - 1, UINT64_MAX});
  Train(scope, keys, 3);
  std::ranges::copy(std::array{-0.0F, FLT_TRUE_MIN, FLT_MAX, -FLT_MAX},
                    scope.Get("w").tensor().data());
  const TempFolder folder;
  Save(LocalFileSystem(), folder.Path("model"), scope);
  EXPECT_TRUE(Load(LocalFileSystem(), folder.Path("model")) == ContentsOf(scope));
}

TEST_F(CheckpointRoundTrip, KeepsEmptyTablesAndAnEmptyScope) {
  Save(files_, "model", EmptySample());
  EXPECT_EQ(Load(files_, "model"), ContentsOf(EmptySample()));
  Save(files_, "model", Scope());
  const SavedModel model(files_, "model");
  EXPECT_EQ(model.manifest().parameter_size() + model.manifest().table_size(), 0);
}

TEST_F(CheckpointRoundTrip, KeepsRowsLargerThanAPiece) {
  const auto make = [] {
    Scope scope;
    scope.Add("wide", Variable(MakeTable(limits::kTableWidth, 1, 1, {kMoment})));
    return scope;
  };
  Scope scope = make();
  See(scope.Get("wide").table(), {1, 2, 3});
  Save(files_, "model", scope);
  Scope loaded = make();
  LoadInto(loaded, Parts::kAll);
  EXPECT_TRUE(ContentsOf(loaded) == ContentsOf(scope));
}

TEST_F(CheckpointRoundTrip, TheManifestDescribesTheModel) {
  Scope scope = EmptySample();
  Train(scope, {1, 2, 3, 4, 5}, 1);
  scope.Get("w").tensor().data()[4] = -0.0F;
  // Entries that come with a loaded manifest are replaced.
  proto::Manifest given = SavedModel(files_, "model").manifest();
  given.mutable_program()->set_name("sample");
  ModelWriter(files_, "model").Save(given, {.seed = UINT64_MAX, .step = 7}, scope);

  const SavedModel model(files_, "model");
  EXPECT_EQ(model.run().seed, UINT64_MAX);
  EXPECT_EQ(model.run().step, 7);
  EXPECT_EQ(model.manifest().program().name(), "sample");
  ASSERT_EQ(model.manifest().parameter_size(), 2);
  EXPECT_THAT(model.manifest().parameter(1).shape(), ElementsAre(2, 3));
  EXPECT_EQ(model.manifest().parameter(1).nonzeros(), 5);
  uint64_t rows = 0;
  uint64_t waiting = 0;
  for (const auto& shard : model.manifest().table(0).shard()) {
    rows += shard.rows();
    waiting += shard.waiting();
  }
  EXPECT_EQ(rows, 2);
  EXPECT_EQ(waiting, 3);
}

TEST_F(CheckpointThreads, BytesDependOnNeitherThreadsNorTheOrderOfInsertion) {
  std::vector<uint64_t> keys = RandomKeys(8000, 5);
  std::vector<std::map<std::string, std::string>> saves;
  for (const int threads : {1, 2, 7}) {
    std::ranges::sort(keys, {}, [&](uint64_t key) { return math::Mix(key + threads); });
    MemoryFileSystem files;
    cpu::RunWithThreads(threads, [&] {
      Scope scope = EmptySample();
      Train(scope, keys, 5);
      Save(files, "model", scope);
    });
    saves.push_back(FilesUnder(files, "model"));
  }
  EXPECT_TRUE(saves[0] == saves[1] && saves[0] == saves[2]);
}

TEST_F(CheckpointRoundTrip, LoadingScoringAndSavingChangesNoByte) {
  Scope scope = EmptySample();
  LoadInto(scope, Parts::kAll);
  std::vector<uint64_t> keys = RandomKeys(10, 1);
  keys.push_back(99);
  RowLocations found;
  scope.Get("embedding").table().Find(keys, found, nullptr);
  Save(files_, "copy", scope);
  EXPECT_TRUE(FilesUnder(files_, "copy") == FilesUnder(files_, "model"));
}

TEST_F(CheckpointThreads, LoadsIntoAnyNumberOfShards) {
  const Scope saved = TrainedSample(2, 2000, 6);
  Save(files_, "model", saved);
  for (const int64_t shards : {1, 3, 4, 6, 7, 12, 64}) {
    Scope scope = EmptySample(shards);
    cpu::RunWithThreads(3, [&] { LoadInto(scope, Parts::kAll); });
    EXPECT_TRUE(ContentsOf(scope) == ContentsOf(saved)) << shards;
    // Only a key in its right shard is found again, and a waiting one then earns its row.
    See(scope.Get("embedding").table(), RandomKeys(2000, 2));
    EXPECT_EQ(scope.Get("embedding").table().rows(), 2000);
    EXPECT_EQ(scope.Get("embedding").table().waiting(), 0);
  }
}

TEST_F(CheckpointRoundTrip, StateIsMatchedByNameAndSurvivesAnotherOptimizer) {
  const StateSpec velocity{"velocity", StateSpec::Extent::kPerElement, 9};
  Scope other = EmptySample(4, {velocity, kSteps});
  LoadInto(other, Parts::kAll);
  const ScopeContents contents = ContentsOf(other);
  const uint32_t initial = std::bit_cast<uint32_t>(velocity.initial);
  EXPECT_THAT(contents.dense.at("w/velocity"), Each(initial));
  for (const auto& [key, row] : contents.tables.at("embedding")) {
    if (key % 2 == 0) {
      EXPECT_THAT(std::span(row.bits).subspan(3, 3), Each(initial));
    }
  }

  Save(files_, "model", other);
  Scope original = EmptySample();
  LoadInto(original, Parts::kWeights);
  ScopeContents expected = ContentsOf(saved_);
  std::erase_if(expected.tables["embedding"], [](const auto& entry) { return entry.first % 2; });
  EXPECT_EQ(ContentsOf(original), expected);
}

TEST_F(CheckpointRoundTrip, ScoringLoadsOnlyTheWeightsThatItNeeds) {
  Scope scope = EmptySample(4, {});
  scope.variables().erase("bias");
  scope.variables().erase("linear");
  LoadInto(scope, Parts::kWeights);

  const ScopeContents all = ContentsOf(saved_);
  ScopeContents expected;
  expected.dense["w"] = all.dense.at("w");
  for (const auto& [key, row] : all.tables.at("embedding")) {
    if (row.bits.empty()) continue;
    expected.tables["embedding"][key] = {row.count, {row.bits.begin(), row.bits.begin() + 3}};
  }
  EXPECT_EQ(ContentsOf(scope), expected);
}

TEST_F(CheckpointRoundTrip, RefusesAVariableMissingOnEitherSide) {
  Scope scope = EmptySample();
  scope.variables().erase("linear");
  EXPECT_THAT([&] { LoadInto(scope, Parts::kAll); },
              Refuses("'linear'", "table of shape [-1, 1]", "the program lacks"));
  scope.Add("lineal", Variable(MakeTable(1, 4)));
  EXPECT_THAT([&] { LoadInto(scope, Parts::kWeights); },
              Refuses("'lineal'", "the model lacks", "did you mean 'linear'"));
}

TEST_F(CheckpointRoundTrip, RefusesAnotherShapeOrKindBeforeChangingAnything) {
  Scope scope = EmptySample();
  scope.variables().erase("w");
  AddParameter(scope, "w", {3, 2});
  const ScopeContents before = ContentsOf(scope);
  EXPECT_THAT([&] { LoadInto(scope, Parts::kWeights); }, Refuses("'w'", "[2, 3]", "[3, 2]"));
  EXPECT_EQ(ContentsOf(scope), before);

  scope.variables().erase("linear");
  AddParameter(scope, "linear", {8, 1});
  EXPECT_THAT([&] { LoadInto(scope, Parts::kAll); },
              Refuses("'linear'", "table of shape [-1, 1]", "parameter of shape [8, 1]"));
}

TEST_F(CheckpointRoundTrip, RefusesStateOfAnotherExtent) {
  Scope scope = EmptySample(4, {{"moment", StateSpec::Extent::kPerRow}});
  EXPECT_THAT([&] { LoadInto(scope, Parts::kWeights); }, Refuses("'embedding'", "'moment'"));
  scope.variables().erase("embedding");
  EXPECT_THAT([&] { LoadInto(scope, Parts::kWeights); }, Refuses("'w'", "'moment'", "extents"));
}

}  // namespace
}  // namespace hedgerow::testing
