#include <gmock/gmock.h>

#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/model_folder.h"
#include "framework/registry/initializer.h"
#include "tests/framework/checkpoint/sample_model.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

// The table `t` has one key, with a width at which memory pads both encodings, and a slice of
// state.
class EncodedTable : public ::testing::TestWithParam<RowPrecision> {
 protected:
  static constexpr const char* kFile = "model/hedgerow-000001/table-0";
  static constexpr uint64_t kKey = 7;
  static constexpr size_t kRowAt = 24;

  static Scope Empty() {
    Scope scope;
    scope.Add("t", Variable(MakeTable(5, 1, 1, {kSteps})));
    return scope;
  }

  void SetUp() override {
    Scope scope = Empty();
    Table& table = scope.Get("t").table();
    table.SetPrecision(GetParam());
    float* row = table.Put(kKey, 0, 0);
    EncodeWeights(GetParam(), weights_, row);
    row[table.layout().OffsetOf(kSteps.name)] = 3;
    Save(files_, "model", scope);
    manifest_ = SavedModel(files_, "model").manifest();
  }

  void Reseal() {
    const std::string payload = manifest_.SerializeAsString();
    checkpoint::WriteSealed(files_, "model/hedgerow-000001/manifest",
                            checkpoint::FileKind::kManifest, payload);
    checkpoint::ModelFolder(files_, "model")
        .SwitchPointer({1, {{1, checkpoint::Checksum(payload)}}});
  }

  const std::vector<float> weights_ = {-1, 0, 0.5F, 1, 126.5F};
  MemoryFileSystem files_;
  proto::Manifest manifest_;
};

INSTANTIATE_TEST_SUITE_P(Each, EncodedTable,
                         ::testing::Values(RowPrecision::kFp16, RowPrecision::kInt8));

TEST_P(EncodedTable, ARecordHasNoPadding) {
  using namespace std::string_literals;
  const std::string weights = GetParam() == RowPrecision::kFp16
                                  ? "\x00\xbc\x00\x00\x00\x38\x00\x3c\xe8\x57"s
                                  : "\x00\x3f\xfe\xff\x00\x02\x03\x04\xff"s;
  EXPECT_EQ(ReadWholeFile(files_, kFile, 1000).substr(kRowAt), weights + "\x00\x00\x40\x40"s);
}

TEST_P(EncodedTable, ScoringKeepsRowsEncodedAndTrainingGetsThemDecoded) {
  for (const auto parts : {SavedModel::Parts::kWeights, SavedModel::Parts::kAll}) {
    Scope scope = Empty();
    SavedModel(files_, "model").LoadInto(scope, parts);
    Table& table = scope.Get("t").table();
    RowLocations found;
    std::vector<float> read(10, 9);
    table.Find(std::vector<uint64_t>{kKey, 8}, found, read.data());
    EXPECT_THAT(read, ::testing::ElementsAre(-1, 0, 0.5, 1, 126.5, 0, 0, 0, 0, 0));
    EXPECT_EQ(found.rows[0][table.layout().OffsetOf(kSteps.name)], 3);
    if (parts == SavedModel::Parts::kAll) {
      EXPECT_EQ(table.layout().precision(), RowPrecision::kFp32);
      continue;
    }
    EXPECT_EQ(table.layout().floats(), 4);
    EXPECT_THROW(See(table, {1}), Error);
    EXPECT_THROW(table.Apply(found, [](int64_t, std::span<float* const>) {}), Error);
  }
}

TEST_P(EncodedTable, APrecisionInAManifestIsNotTrusted) {
  const auto open = [&] { SavedModel(files_, "model"); };
  proto::SavedTable& table = *manifest_.mutable_table(0);
  table.clear_precision();
  Reseal();
  EXPECT_THAT(open, Refuses("damaged", "cannot hold"));
  table.set_precision(proto::SavedTable::INT8);
  table.set_width(1);
  Reseal();
  EXPECT_THAT(open, Refuses("damaged", "too narrow for int8"));
  ASSERT_TRUE(table.MergeFromString("\x40\x03"));
  Reseal();
  EXPECT_THAT(open, Refuses("newer Hedgerow"));
}

TEST_P(EncodedTable, VerifyingFindsNanInWeightsAndInStateUnderARightChecksum) {
  const std::string good = ReadWholeFile(files_, kFile, 1000);
  SavedModel(files_, "model").Verify();
  for (const size_t at : {kRowAt, good.size() - 2}) {
    const std::string bytes = std::string(good).replace(at, 2, "\xff\x7f");
    files_.Create(kFile)->WriteAt(0, bytes);
    manifest_.mutable_table(0)->mutable_shard(0)->mutable_segment()->set_checksum(
        checkpoint::Checksum(bytes.substr(checkpoint::kHeaderBytes)));
    Reseal();
    EXPECT_THAT([&] { SavedModel(files_, "model").Verify(); }, Refuses("key 7 has NaN"));
  }
}

}  // namespace
}  // namespace hedgerow::testing
