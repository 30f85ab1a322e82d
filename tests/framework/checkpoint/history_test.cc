#include <gmock/gmock.h>

#include <cmath>

#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/manifest_file.h"
#include "tests/framework/checkpoint/sample_chain.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

class CheckpointHistory : public ::testing::Test {
 protected:
  int64_t Apply(const std::vector<uint64_t>& generations, const std::string& from = "run") {
    std::vector<std::string> paths;
    paths.reserve(generations.size());
    for (const uint64_t generation : generations) paths.push_back(PathOf(from, generation));
    return ApplyGenerations(files_, "copy", paths).applied;
  }

  std::string Parent(const std::string& model, uint64_t generation) {
    return "expects the parent " + ListGenerations(files_, model).at(generation - 1).parent;
  }

  void FlipLastByte(const std::string& path) {
    std::string bytes = ReadWholeFile(files_, path, INT32_MAX);
    bytes.back() = static_cast<char>(bytes.back() ^ 1);
    files_.Create(path)->WriteAt(0, bytes);
  }

  MemoryFileSystem files_;
  // Generations 1 and 4 are full saves.
  const std::vector<Image> days_ = SaveDays(files_, "run", {.keep = 9, .deltas = 2}, 5);
};

TEST_F(CheckpointHistory, ApplyingAloneFeedsACopy) {
  for (uint64_t generation = 1; generation <= 5; ++generation) {
    EXPECT_EQ(Apply({generation}), 1);
    EXPECT_EQ(Apply({generation}), 0);
    EXPECT_TRUE(ImageOf(files_, "copy") == days_[generation - 1]);
  }
  EXPECT_EQ(Kept(files_, "copy"), "full 4, delta 5");
  EXPECT_TRUE(FilesUnder(files_, PathOf("copy", 5)) == FilesUnder(files_, PathOf("run", 5)));
}

TEST_F(CheckpointHistory, ApplyingSkipsWhatTheModelHasReached) {
  Apply({1, 2});
  EXPECT_EQ(Apply({1, 2, 3, 4, 5}), 3);
  EXPECT_TRUE(ImageOf(files_, "copy") == days_[4]);
  EXPECT_EQ(Kept(files_, "copy"), "full 1, delta 2, full 4, delta 5");
}

TEST_F(CheckpointHistory, ADeltaOutOfPlaceIsRefusedNamingItsParent) {
  EXPECT_THAT([&] { Apply({3}); }, Refuses(PathOf("run", 3), Parent("run", 3)));
  EXPECT_THAT(files_.List("."), ElementsAre("run"));

  SaveDays(files_, "other", {.deltas = 1}, 2, 9);
  Apply({1});
  const Image before = FilesUnder(files_, "copy");
  EXPECT_THAT([&] { Apply({3}); }, Refuses(Parent("run", 3)));
  EXPECT_THAT([&] { Apply({3, 2}); }, Refuses(Parent("run", 3)));
  EXPECT_THAT([&] { Apply({2, 5}); }, Refuses(Parent("run", 5)));
  EXPECT_THAT([&] { Apply({2}, "other"); }, Refuses(Parent("other", 2)));
  EXPECT_THAT([&] { Apply({9}); }, Refuses(PathOf("run", 9), "no such folder"));
  EXPECT_THAT([&] { ApplyGenerations(files_, "copy", {"run"}); }, Refuses("a whole model"));
  EXPECT_TRUE(FilesUnder(files_, "copy") == before);
}

TEST_F(CheckpointHistory, ApplyingFromTheFullSaveRepairsACopy) {
  Apply({1, 2});
  FlipLastByte("copy/hedgerow-000001/table-1");
  EXPECT_EQ(Apply({1, 2}), 2);
  EXPECT_TRUE(ImageOf(files_, "copy") == days_[1]);
}

TEST_F(CheckpointHistory, AMergedModelEqualsAFullSaveAndTakesLaterDeltas) {
  Apply({1, 2});
  MergeModel(files_, "copy", "flat");
  const GenerationInfo merged = MergeModel(files_, "copy", "copy", {.keep = 2});
  EXPECT_EQ(Kept(files_, "copy"), "full 1, full 3");
  EXPECT_EQ(merged.id, ListGenerations(files_, "run")[1].id);
  EXPECT_EQ(merged.step, 1);
  Image image = FilesUnder(files_, merged.path);
  EXPECT_TRUE(image == FilesUnder(files_, PathOf("flat", 1)));
  image["manifest"] = days_[1].at("manifest");
  EXPECT_TRUE(image == days_[1]);
  Apply({3});
  EXPECT_TRUE(ImageOf(files_, "copy") == days_[2]);
}

TEST_F(CheckpointHistory, RollsBackPastADamagedHeadButNotToADamagedState) {
  files_.Remove("run/hedgerow-000005/manifest");
  FlipLastByte("run/hedgerow-000003/table-1");
  EXPECT_EQ(RollBackModel(files_, "run").number, 4);
  EXPECT_THAT([&] { RollBackModel(files_, "run"); }, Refuses("run/hedgerow-000003/table-1"));
  EXPECT_THAT([&] { RollBackModel(files_, "run", 5); }, Refuses("generation 5", "1, 2, 3, 4"));
  EXPECT_TRUE(ImageOf(files_, "run") == days_[3]);
  RollBackModel(files_, "run", 1);
  EXPECT_TRUE(ImageOf(files_, "run") == days_[0]);
  EXPECT_THAT([&] { RollBackModel(files_, "run"); }, Refuses("no earlier state"));
  SaveDays(files_, "run", {.keep = 2}, 1);
  EXPECT_EQ(Kept(files_, "run"), "full 1, full 6");
}

TEST_F(CheckpointHistory, AGenerationThatWasNeverCommittedIsNotKept) {
  Apply({1});
  files_.MakeDirectory(PathOf("copy", 2));
  checkpoint::Generation(files_, PathOf("run", 2)).CopyTo(files_, PathOf("copy", 2));
  EXPECT_THAT([&] { RollBackModel(files_, "copy", 2); }, Refuses("does not keep"));
  SaveDays(files_, "copy", {.keep = 9}, 1);
  EXPECT_EQ(Kept(files_, "copy"), "full 1, full 3");
}

TEST_F(CheckpointHistory, ADamagedPointerIsNotOverwrittenByAWriterThatKeepsStates) {
  FlipLastByte("run/hedgerow-current");
  EXPECT_THAT([&] { ModelWriter(files_, "run", {.keep = 2}); }, Refuses("run/hedgerow-current"));
}

TEST_F(CheckpointHistory, DamageInAnyFileIsNamed) {
  Apply({1});
  const Image before = FilesUnder(files_, "copy");
  for (const auto& [name, bytes] : FilesUnder(files_, "run")) {
    const std::string path = "run/" + name;
    FlipLastByte(path);
    EXPECT_THAT([&] { VerifyModel(files_, "run"); }, Refuses(path));
    if (path > PathOf("run", 4)) {
      EXPECT_THAT([&] { Load(files_, "run"); }, Refuses(path));
    }
    if (name != "hedgerow-current") {
      EXPECT_THAT([&] { Apply({1, 2, 3, 4, 5}); }, Refuses(path));
    }
    FlipLastByte(path);
  }
  EXPECT_TRUE(FilesUnder(files_, "copy") == before);
  EXPECT_EQ(VerifyModel(files_, "run").size(), 5);
}

TEST_F(CheckpointHistory, VerifyingFindsUnsoundRecordsUnderRightChecksums) {
  const std::string folder = PathOf("run", 5);
  const proto::Manifest original = SavedModel(files_, "run").manifest();
  const std::string table = ReadWholeFile(files_, folder + "/table-1", INT32_MAX);
  // Changes the last record of `linear`, and its shard's total of rows.
  const auto verifying = [&](size_t from_end, const std::string& bytes, uint64_t more_rows) {
    std::string changed = table;
    changed.replace(table.size() - from_end, bytes.size(), bytes);
    files_.Create(folder + "/table-1")->WriteAt(0, changed);
    proto::Manifest manifest = original;
    proto::SavedTable::Shard& shard = *manifest.mutable_table(1)->mutable_shard(1);
    shard.set_rows(shard.rows() + more_rows);
    shard.mutable_segment()->set_checksum(
        checkpoint::Checksum(changed.substr(table.size() - shard.segment().bytes())));
    const checkpoint::ModelFolder model(files_, "run");
    checkpoint::Pointer pointer = model.ReadPointer();
    pointer.kept.back().manifest_checksum =
        checkpoint::WriteManifest(files_, folder + "/manifest", manifest);
    model.SwitchPointer(pointer);
    return [this] { VerifyModel(files_, "run"); };
  };
  EXPECT_THAT(verifying(4, checkpoint::BytesOf(NAN), 0), Refuses(folder, "NaN"));
  EXPECT_THAT(verifying(8, checkpoint::BytesOf(UINT32_MAX), 0), Refuses(folder, "impossible day"));
  EXPECT_THAT(verifying(0, "", uint64_t{1} << 50), Refuses(folder, "does not come to"));
  EXPECT_NO_THROW(verifying(0, "", 0)());
}

TEST(CheckpointLongChain, EndsAtTheLimitOnFiles) {
  MemoryFileSystem files;
  Scope scope;
  for (int i = 1; i < checkpoint::Chain::kMostFiles / 2; ++i) {
    scope.Add(StrCat(i), Variable(MakeTable(1, 1)));
  }
  ModelWriter writer(files, "run", {.keep = 9, .deltas = 9});
  for (int i = 0; i < 3; ++i) writer.Save({}, {}, scope);
  EXPECT_EQ(Kept(files, "run"), "full 1, delta 2, full 3");

  MergeModel(files, "run/hedgerow-000001", "longer");
  ApplyGenerations(files, "longer", {PathOf("run", 2)});
  MergeModel(files, "longer", "longer");
  ModelWriter further(files, "longer", {.deltas = 9});
  further.ContinueFrom(SavedModel(files, "longer").manifest().id());
  const std::string third = further.Save({}, {}, scope).path;
  const std::vector<std::string> all = {PathOf("run", 1), PathOf("run", 2), third};
  EXPECT_THAT([&] { ApplyGenerations(files, "copy", all); }, Refuses(third, "hedgerow merge"));
}

}  // namespace
}  // namespace hedgerow::testing
