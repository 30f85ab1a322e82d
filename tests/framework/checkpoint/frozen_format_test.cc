#include <gmock/gmock.h>

#include <array>

#include "framework/checkpoint/model_writer.h"
#include "framework/table/shard.h"
#include "tests/framework/checkpoint/sample_model.h"
#include "tests/support/bits.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::Key;

// A full save and a delta of format version 1, assembled from docs/reference/model-format.md
// without the library. Every release must load it, so never change these bytes.
std::map<std::string, std::string> VersionOneFiles() {
  std::map<std::string, std::string> files = {
      {"hedgerow-current",
       "4845444745524f57010000000100000002000000000000000100000000000000ca4d5dfd7287af8d00000000"
       "000000000200000000000000cc1a4ad4beca75d80100000000000000701d48f811c49cd7"},
      {"hedgerow-000001/manifest",
       "4845444745524f5701000000020000000a080a0666726f7a656e180b200c2a320a017710021a0f0a066d6f6d"
       "656e7410001d0000003f220b080811c644415cce06abaa220b080811675b87e497fb1fe52801325c0a017410"
       "021a0e0a05737465707310011d000000402211080210001a0b0838118427cf2bccc4003a2211080110011a0b"
       "082c11c55dc2bd1c34d00f2a1f0802100119000000000000e0bf21000000000000d03f2900000000000000c0"
       "32510a017510012211080110001a0b080c11c6c79527961e9c4a2211080010001a0b080011c294d338058006"
       "2d2a1f08021001190000000000000000210000000000000000290000000000000000320174380151e692ef5c"
       "3a0fea27ca4d5dfd7287af8d"},
      {"hedgerow-000001/parameters",
       "4845444745524f5701000000030000000000c03f000000000000803e00008040"},
      {"hedgerow-000001/table-0",
       "4845444745524f570100000004000000000000000000000003000000010000000000e0400000004100001041"
       "070000000000000002000000000000000000803f000000c000004040ffffffffffffffff0500000002000000"
       "000080400000a0400000c04009000000000000000100000002000000"},
      {"hedgerow-000001/table-1", "4845444745524f57010000000400000000000000000000000000003f"},
      {"hedgerow-000002/manifest",
       "4845444745524f5701000000020000000a080a0666726f7a656e180b200d2a320a017710021a0f0a066d6f6d"
       "656e7410001d0000003f220b080811478a0cbf674a2376220b080811675b87e497fb1fe52802326c0a017410"
       "021a0e0a05737465707310011d000000402219080110001a0b082411c7e9defbda1de6122206080110011800"
       "2219080110011a0b081011260d72eae714fde622060800100018012a1f0803100019000000000000e0bf2100"
       "0000000000d03f2900000000000000c032610a017510012219080010001a0b080811d9ac876fbb3a7bc72206"
       "0801100018002219080010001a0b080011c294d3380580062d22060800100018002a1f080310001900000000"
       "0000000021000000000000000029000000000000000032017438015156fd033e5e37a80f59e692ef5c3a0fea"
       "27cc1a4ad4beca75d8"},
      {"hedgerow-000002/parameters",
       "4845444745524f5701000000030000000000c03f000080bf0000803e00008040"},
      {"hedgerow-000002/table-0",
       "4845444745524f57010000000400000000000000000000000700000000000000040000000300000000002041"
       "000000c00000404009000000000000000200000003000000"},
      {"hedgerow-000002/table-1", "4845444745524f5701000000040000000000000000000000"},
  };
  for (auto& [name, contents] : files) {
    std::string bytes;
    for (size_t i = 0; i < contents.size(); i += 2) {
      bytes += static_cast<char>(std::stoi(contents.substr(i, 2), nullptr, 16));
    }
    contents = bytes;
  }
  return files;
}

class CheckpointFormat : public ::testing::Test {
 protected:
  CheckpointFormat() {
    for (const auto& [name, bytes] : VersionOneFiles()) temp_.Write(JoinPath("old", name), bytes);
  }

  SavedModel Load(const char* path) {
    SavedModel model(LocalFileSystem(), temp_.Path(path));
    model.CreateVariables(scope_);
    model.LoadInto(scope_, SavedModel::Parts::kAll);
    return model;
  }

  const TempFolder temp_;
  Scope scope_;
};

TEST_F(CheckpointFormat, VersionOneLoads) {
  const SavedModel model = Load("old");
  EXPECT_EQ(model.manifest().program().name(), "frozen");
  EXPECT_THAT(model.run(), FieldsAre(11, 13, std::nullopt));
  const ScopeContents contents = ContentsOf(scope_);
  EXPECT_EQ(contents.dense.at("w"), Bits(std::array{1.5F, -1.0F}));
  EXPECT_EQ(contents.dense.at("w/moment"), Bits(std::array{0.25F, 4.0F}));
  EXPECT_THAT(contents.tables.at("t"), ElementsAre(Key(7), Key(9), Key(UINT64_MAX)));
  EXPECT_THAT(contents.tables.at("u"), ElementsAre());

  const Table& table = scope_.Get("t").table();
  const auto record = [&](uint64_t key) {
    const KeyStats stats = table.shard(math::ShardOf(key, 2)).Find(key).stats();
    return std::tuple(stats.count, stats.day(), contents.tables.at("t").at(key).bits);
  };
  EXPECT_THAT(record(7), FieldsAre(4, 3, Bits(std::array{10.0F, -2.0F, 3.0F})));
  EXPECT_THAT(record(9), FieldsAre(2, 3, ElementsAre()));
  EXPECT_THAT(record(UINT64_MAX), FieldsAre(5, 2, Bits(std::array{4.0F, 5.0F, 6.0F})));
  EXPECT_THAT(table.clock(), FieldsAre(3, false, FieldsAre(-0.5, 0.25), -2));
  EXPECT_THAT(table.parts(), ElementsAre(&scope_.Get("u").table()));
}

TEST_F(CheckpointFormat, VersionOneIsWrittenBackByteForByte) {
  const SavedModel base = Load("old/hedgerow-000001");
  ModelWriter writer(LocalFileSystem(), temp_.Path("new"), {.deltas = 1});
  writer.Save(base.manifest(), base.run(), scope_);

  Table& table = scope_.Get("t").table();
  table.Erase(std::array<uint64_t, 1>{0});
  TableClock clock = table.clock();
  clock.day = 3;
  clock.day_ended = false;
  table.SetClock(clock);
  float* row = table.Put(7, 4, 3);
  *row = 10;
  // The waiting key takes the row's day and its mark of change.
  table.shard(math::ShardOf(9, 2)).Wait(9, true, {2, StatsOf(row).stamp});
  scope_.Get("w").tensor().data()[1] = -1;
  writer.Save(base.manifest(), {11, 13}, scope_);
  EXPECT_EQ(FilesUnder(LocalFileSystem(), temp_.Path("new")), VersionOneFiles());
}

}  // namespace
}  // namespace hedgerow::testing
