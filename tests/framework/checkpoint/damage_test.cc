#include <gmock/gmock.h>

#include <cmath>

#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/model_folder.h"
#include "tests/framework/checkpoint/sample_model.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

constexpr const char* kManifest = "model/hedgerow-000001/manifest";
constexpr const char* kEmbedding = "model/hedgerow-000001/table-0";

class CheckpointDamage : public ::testing::Test {
 protected:
  void SetUp() override {
    Save(files_, "model", TrainedSample(1, 8, 2));
    manifest_ = SavedModel(files_, "model").manifest();
  }

  void Overwrite(const std::string& path, std::string_view bytes) {
    files_.Create(path)->WriteAt(0, bytes);
  }

  // Replaces the manifest and puts the checksums right, as a faulty writer would.
  void Reseal(const std::string& payload) {
    checkpoint::WriteSealed(files_, kManifest, checkpoint::FileKind::kManifest, payload);
    checkpoint::ModelFolder(files_, "model")
        .SwitchPointer({1, {{1, checkpoint::Checksum(payload)}}});
  }

  auto Loading() {
    return [this] { Load(files_, "model"); };
  }

  MemoryFileSystem files_;
  proto::Manifest manifest_;
};

class CheckpointFileDamage : public CheckpointDamage,
                             public ::testing::WithParamInterface<const char*> {
 protected:
  std::string Path() const { return JoinPath("model", GetParam()); }
  std::string Bytes(const std::string& folder = "model") {
    return FilesUnder(files_, folder).at(GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(EachFile, CheckpointFileDamage,
                         ::testing::Values("hedgerow-current", "hedgerow-000001/manifest",
                                           "hedgerow-000001/parameters", "hedgerow-000001/table-0",
                                           "hedgerow-000001/table-1"));

TEST_P(CheckpointFileDamage, AFlipInAnyByteIsFoundEvenWhereLoadingSkips) {
  const std::string bytes = Bytes();
  for (size_t i = 0; i < bytes.size(); ++i) {
    SCOPED_TRACE(i);
    std::string flipped = bytes;
    flipped[i] = static_cast<char>(flipped[i] ^ (1 << i % 8));
    Overwrite(Path(), flipped);
    ASSERT_THAT(Loading(), Refuses(Path()));
    ASSERT_THAT([&] { SavedModel(files_, "model").Verify(); }, Refuses(Path()));
    Scope scoring = EmptySample(2, {});
    scoring.variables().erase("bias");
    scoring.variables().erase("linear");
    ASSERT_THAT([&] { SavedModel(files_, "model").LoadInto(scoring, SavedModel::Parts::kWeights); },
                Refuses(Path()));
  }
  Overwrite(Path(), bytes);
  EXPECT_NO_THROW(SavedModel(files_, "model").Verify());
}

TEST_P(CheckpointFileDamage, AnyOtherLengthIsRefusedOnOpening) {
  const std::string longer = Bytes() + '\0';
  for (size_t size = 0; size <= longer.size(); ++size) {
    if (size == longer.size() - 1) continue;
    Overwrite(Path(), longer.substr(0, size));
    ASSERT_THAT([&] { SavedModel(files_, "model"); }, Refuses(Path(), "damaged")) << size;
  }
}

TEST_P(CheckpointFileDamage, AMissingFileIsNamed) {
  files_.Remove(Path());
  EXPECT_THAT(Loading(), Refuses(Path(), "missing"));
  files_.MakeDirectory(Path());
  EXPECT_THAT(Loading(), Refuses(Path(), "not a regular file"));
}

TEST_P(CheckpointFileDamage, AForeignFileIsNamed) {
  Overwrite(Path(), "This is somebody's shopping list.\n");
  EXPECT_THAT(Loading(), Refuses(Path(), "not part of a Hedgerow model"));
}

TEST_P(CheckpointFileDamage, AFileOfAnotherModelOfTheSameSizeIsRefused) {
  Scope other = EmptySample(2);
  Train(other, RandomKeys(8, 1), 2);
  Save(files_, "other", other);
  Overwrite(Path(), Bytes("other"));
  EXPECT_THAT(Loading(), Refuses(GetParam()));
}

TEST_P(CheckpointFileDamage, ANewerVersionIsNamed) {
  std::string bytes = Bytes();
  bytes[8] = 3;
  Overwrite(Path(), bytes);
  EXPECT_THAT(Loading(), Refuses(Path(), "format version 3", "newer Hedgerow"));
}

TEST_F(CheckpointDamage, NoSizeInAManifestIsTrusted) {
  using Parameter = proto::SavedParameter;
  using Table = proto::SavedTable;
  const auto expect_refused = [&](const char* reason, void (*change)(Parameter&, Table&)) {
    proto::Manifest changed = manifest_;
    change(*changed.mutable_parameter(1), *changed.mutable_table(0));
    Reseal(changed.SerializeAsString());
    EXPECT_THAT([&] { SavedModel(files_, "model"); }, Refuses("model/hedgerow-000001/", reason));
  };
  expect_refused("too large", [](Parameter& w, Table&) { w.set_shape(0, INT64_MAX); });
  expect_refused("unknown extent", [](Parameter& w, Table&) { w.set_shape(0, -1); });
  expect_refused("exactly 9 floats", [](Parameter& w, Table&) { w.set_shape(0, 3); });
  expect_refused("exactly 0 floats", [](Parameter& w, Table&) {
    w.set_shape(0, 0);
    w.clear_nonzeros();
  });
  expect_refused("0 segments", [](Parameter& w, Table&) { w.clear_segment(); });
  expect_refused("7 nonzeros", [](Parameter& w, Table&) { w.set_nonzeros(7); });
  expect_refused("listed twice", [](Parameter&, Table& t) { t.set_name("w"); });
  expect_refused("listed twice", [](Parameter&, Table& t) { t.add_state()->set_name("steps"); });
  expect_refused("width is 0", [](Parameter&, Table& t) { t.set_width(0); });
  expect_refused("65536", [](Parameter&, Table& t) { t.set_width(INT64_MAX); });
  expect_refused("0 shards", [](Parameter&, Table& t) { t.clear_shard(); });
  expect_refused("slices of state", [](Parameter&, Table& t) {
    for (int i = 0; i < limits::kStateSlices; ++i) t.add_state()->set_name(StrCat(i));
  });
  // Times the 44 bytes of a record, this wraps to the right size in 64 bits.
  expect_refused("cannot hold", [](Parameter&, Table& t) {
    t.mutable_shard(0)->set_rows(t.shard(0).rows() + (uint64_t{1} << 62));
  });
  expect_refused("the manifest expects", [](Parameter&, Table& t) {
    auto& shard = *t.add_shard();
    shard.set_waiting(uint64_t{1} << 59);
    shard.mutable_segment()->set_bytes(uint64_t{16} << 59);
  });
}

TEST_F(CheckpointDamage, AClockThatNoRowCouldBeStampedWithIsRefused) {
  using Clock = proto::SavedTable::Clock;
  for (const auto set :
       {&Clock::set_decay_log_scale, &Clock::set_decay_shift, &Clock::set_log_count_decay}) {
    for (const double reading : {7e221, -1e39, double{NAN}}) {
      proto::Manifest changed = manifest_;
      (changed.mutable_table(0)->mutable_clock()->*set)(reading);
      Reseal(changed.SerializeAsString());
      EXPECT_THAT(Loading(), Refuses(kManifest, "clock of decay", "not a finite float"));
    }
  }
}

TEST_F(CheckpointDamage, AManifestThatDoesNotParseIsRefused) {
  Reseal("\xff\xff\xff");
  EXPECT_THAT(Loading(), Refuses(kManifest, "not a manifest"));
}

TEST_F(CheckpointDamage, AnUnknownFieldAtAnyDepthAsksForANewerRelease) {
  const std::string field_1000 = "\xc0\x3e\x01";
  ASSERT_TRUE(manifest_.mutable_program()->add_op()->ParseFromString(field_1000));
  Reseal(manifest_.SerializeAsString());
  EXPECT_THAT(Loading(), Refuses(kManifest, "newer Hedgerow"));
}

TEST_F(CheckpointDamage, ARepeatedKeyIsRefusedEvenUnderARightChecksum) {
  Scope scope = EmptySample(1);
  Train(scope, {2, 4, 5}, 1);
  // Two rows of 44 bytes, and then a waiting key.
  for (const size_t second_copy : {44, 88}) {
    for (const auto& [name, bytes] : FilesUnder(files_, "model")) files_.Remove("model/" + name);
    files_.Remove("model/hedgerow-000001");
    Save(files_, "model", scope);
    proto::Manifest manifest = SavedModel(files_, "model").manifest();
    std::string bytes = ReadWholeFile(files_, kEmbedding, 1000);
    bytes.replace(16 + second_copy, 8, bytes.substr(16, 8));
    Overwrite(kEmbedding, bytes);
    manifest.mutable_table(0)->mutable_shard(0)->mutable_segment()->set_checksum(
        checkpoint::Checksum(bytes.substr(16)));
    Reseal(manifest.SerializeAsString());
    EXPECT_THAT(Loading(), Refuses(kEmbedding, "out of place"));
  }
}

TEST_F(CheckpointDamage, APathThatIsNoModelIsExplained) {
  EXPECT_THAT([&] { SavedModel(files_, ""); }, Refuses("empty"));
  EXPECT_THAT([&] { SavedModel(files_, "modle"); }, Refuses("modle", "no such model"));
  EXPECT_THAT([&] { SavedModel(files_, kManifest); }, Refuses(kManifest, "a model is a folder"));
  EXPECT_THAT([&] { SavedModel(files_, "."); }, Refuses("holds no model"));
}

}  // namespace
}  // namespace hedgerow::testing
