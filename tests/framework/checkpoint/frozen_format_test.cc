#include <gmock/gmock.h>

#include <array>

#include "framework/checkpoint/model_writer.h"
#include "tests/framework/checkpoint/sample_model.h"
#include "tests/support/bits.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

// A model of format version 1, assembled from docs/model-format.md without the library. Every
// release must load it, so never change these bytes.
std::map<std::string, std::string> VersionOneFiles() {
  std::map<std::string, std::string> files = {
      {"hedgerow-current",
       "4845444745524f5701000000010000000100000000000000faff7deeec559a873e8032f406cda74c"},
      {"hedgerow-000001/manifest",
       "4845444745524f5701000000020000000a080a0666726f7a656e180b200c2a320a017710021a0f0a"
       "066d6f6d656e7410001d0000003f220b080811c644415cce06abaa220b080811675b87e497fb1fe5"
       "2801323b0a017410021a0e0a05737465707310011d000000402211080210001a0b08301144a4911f"
       "1636b09b2211080110011a0b0824119027a0b2b80e8f28faff7deeec559a87"},
      {"hedgerow-000001/parameters",
       "4845444745524f5701000000030000000000c03f000000000000803e00008040"},
      {"hedgerow-000001/table-0",
       "4845444745524f5701000000040000000000000000000000030000000000e0400000004100001041"
       "0700000000000000020000000000803f000000c000004040ffffffffffffffff0500000000008040"
       "0000a0400000c040090000000000000001000000"},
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

TEST(CheckpointFormat, VersionOneLoadsAndIsWrittenBackByteForByte) {
  const TempFolder temp;
  for (const auto& [name, bytes] : VersionOneFiles()) temp.Write(JoinPath("old", name), bytes);
  Scope scope;
  AddParameter(scope, "w", {2});
  scope.Add("t", Variable(MakeTable(2, 2)));
  const SavedModel model(LocalFileSystem(), temp.Path("old"));
  model.LoadInto(scope, SavedModel::Parts::kAll);

  ScopeContents expected;
  expected.dense["w"] = Bits(std::array{1.5F, 0.0F});
  expected.dense["w/moment"] = Bits(std::array{0.25F, 4.0F});
  expected.tables["t"] = {{0, {3, Bits(std::array{7.0F, 8.0F, 9.0F})}},
                          {7, {2, Bits(std::array{1.0F, -2.0F, 3.0F})}},
                          {9, {1}},
                          {UINT64_MAX, {5, Bits(std::array{4.0F, 5.0F, 6.0F})}}};
  EXPECT_EQ(ContentsOf(scope), expected);
  EXPECT_EQ(model.manifest().program().name(), "frozen");
  EXPECT_THAT(model.run(), ::testing::FieldsAre(11, 12));

  ModelWriter(LocalFileSystem(), temp.Path("new")).Save(model.manifest(), model.run(), scope);
  EXPECT_EQ(FilesUnder(LocalFileSystem(), temp.Path("new")), VersionOneFiles());
}

}  // namespace
}  // namespace hedgerow::testing
