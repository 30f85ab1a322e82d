#include "data/formats/format.h"

#include "data/formats/idx_names.h"
#include "proto/manifest.pb.h"
#include "tests/data/logs.h"
#include "tests/support/expect.h"
#include "tests/support/idx_files.h"

namespace hedgerow::testing {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

class IdxFormat : public ::testing::Test {
 protected:
  // No labels file for empty `labels`.
  Examples Read(const std::string& images, const std::string& labels, bool label_required = true) {
    const std::string name = StrCat(++sets_, "/a-");
    const std::string path = folder_.Write(name + "images-idx3-ubyte", images);
    if (!labels.empty()) folder_.Write(name + "labels-idx1-ubyte", labels);
    proto::DataSchema schema = DescribeFile(LocalFileSystem(), {path, 1}, {.format = "idx"}, {});
    schema.mutable_column(0)->set_kind(proto::DataSchema::Column::VALUE);
    const Purpose purpose = label_required ? Purpose::kEvaluating : Purpose::kPredicting;
    return ReadFiles(path, {.batch_size = 2, .purpose = purpose}, schema);
  }
  auto Reading(const std::string& images, const std::string& labels) {
    return [=, this] { Read(images, labels); };
  }
  static std::string Images() { return Idx(8, {3, 1, 2}, "\x00\xff\x33\x66\x0a\x0d"s); }
  static std::string Labels() { return Idx(8, {3}, "\x07\x00\xc8"s); }
  const TempFolder& folder() const { return folder_; }

 private:
  TempFolder folder_;
  int sets_ = 0;
};

TEST_F(IdxFormat, DividesUnsignedBytesBy255AndLeavesLabelsAlone) {
  const Examples examples = Read(Images(), Labels());
  EXPECT_THAT(examples.counts, ElementsAre(0, 1, 0.2F, 0.4F, 10 / 255.0F, 13 / 255.0F));
  EXPECT_THAT(examples.labels, ElementsAre(7, 0, 200));
  EXPECT_TRUE(examples.keys.empty());
}

TEST_F(IdxFormat, ReadsEveryOtherTypeAsItIs) {
  const auto expect = [&](char type, const std::string& bytes, float value) {
    const Examples examples = Read(Idx(type, {1, 2}, bytes + bytes), Idx(type, {1}, bytes));
    EXPECT_THAT(examples.counts, ElementsAre(value, value));
    EXPECT_THAT(examples.labels, ElementsAre(value));
  };
  expect(0x09, "\xfe", -2);
  expect(0x0B, "\xfe\x01", -511);
  expect(0x0C, "\xff\xfe\x00\x01"s, -131071);
  expect(0x0D, "\xbf\xc0\x00\x00"s, -1.5F);
  expect(0x0E, "\x40\x04\x00\x00\x00\x00\x00\x00"s, 2.5F);
}

TEST_F(IdxFormat, ReadsExamplesThatSpanSeveralReads) {
  constexpr uint32_t kWidth = 70001;
  const Examples examples =
      Read(Idx(9, {2, kWidth}, std::string(kWidth, 1) + std::string(kWidth, 2)), "", false);
  std::vector<float> expected(kWidth, 1);
  expected.resize(size_t{2} * kWidth, 2);
  EXPECT_TRUE(examples.counts == expected);
  EXPECT_THAT(examples.labels, ElementsAre(0, 0));
}

TEST_F(IdxFormat, RefusesLabelsThatDoNotFit) {
  EXPECT_THAT(Reading(Images(), ""), Refuses("a-labels-idx1-ubyte is missing"));
  EXPECT_THAT(Reading(Images(), Idx(8, {2}, "ab")), Refuses("has 2 labels", "has 3 examples"));
  EXPECT_THAT(Reading(Images(), Idx(8, {3}, "ab")), Refuses("labels-idx1", "2 of the 3"));
  EXPECT_THAT(Reading(Images(), Idx(8, {3}, "abcd")), Refuses("labels-idx1", "more bytes"));
  EXPECT_THAT(Reading(Images(), Images()), Refuses("labels-idx1", "must have one"));
  EXPECT_THAT(Reading(Images(), "7\n0\n2\n"), Refuses("labels-idx1", "not an IDX file"));
  EXPECT_THAT(Reading(Labels(), Labels()), Refuses("name the images file"));
}

TEST_F(IdxFormat, RefusesEveryCutAndAbsurdSizes) {
  for (size_t size = 0; size < Images().size(); ++size) {
    EXPECT_THAT(Reading(Images().substr(0, size), Labels()),
                Refuses("images-idx3", size < 16 ? "within its IDX header" : "truncated"));
  }
  EXPECT_THAT(Reading(Images() + "x", Labels()), Refuses("3 x 1 x 2 unsigned bytes", "more bytes"));
  EXPECT_THAT(Reading(Idx(14, std::vector<uint32_t>(255, UINT32_MAX), ""), Labels()),
              Refuses("4294967295 x", "1048576"));
  EXPECT_THAT(Reading(Idx(8, {3, 0, 2}, ""), Labels()), Refuses("3 x 0 x 2"));
  EXPECT_THAT(Reading(Idx(8, {UINT32_MAX, 1}, "a"), Idx(8, {UINT32_MAX}, "a")),
              Refuses("1 of the 4294967295"));
  EXPECT_THAT(Reading(Idx(8, {0, 2}, ""), Idx(8, {0}, "")), Refuses("no examples"));
}

TEST_F(IdxFormat, RefusesNumbersThatAreNotFinite) {
  const std::string nan = "\x7f\xc0\x00\x00"s;
  EXPECT_THAT(Reading(Idx(13, {2, 1}, "aaaa" + nan), Idx(8, {2}, "ab")),
              Refuses("ubyte:2", "finite"));
  EXPECT_THAT(Reading(Idx(8, {1, 1}, "a"), Idx(13, {1}, nan)), Refuses("label 1", "finite"));
}

TEST_F(IdxFormat, RefusesAFileThatDiffersFromTheSchema) {
  const proto::DataSchema schema =
      DescribeFile(LocalFileSystem(), {folder().Write("a", Images()), 1}, {.format = "idx"}, {});
  const auto reading = [&](const std::string& bytes) {
    return [&, bytes] {
      ReadFiles(folder().Write("b", bytes), {.purpose = Purpose::kPredicting}, schema);
    };
  };
  EXPECT_THAT(reading(Idx(8, {1, 3}, "abc")), Refuses("has 3 numbers", "reads 2"));
  EXPECT_THAT(reading(Idx(9, {1, 2}, "ab")), Refuses("holds signed bytes", "reads unsigned"));
}

TEST_F(IdxFormat, FindsLabelsUnderEitherSpellingAndAnyCompression) {
  for (const auto& [images, labels] :
       {std::pair("a-images-idx3-ubyte.gz", "a-labels-idx1-ubyte.gz"),
        {"b-images.idx3-ubyte", "b-labels.idx1-ubyte"},
        {"c-images.idx3-ubyte", "c-labels-idx1-ubyte.gz"},
        {"images/d-images-idx4-int.zst", "images/d-labels-idx1-int"},
        {"e-images-idx3-ubyte/e-images-idx3-ubyte", "e-labels-idx1-ubyte/e-labels-idx1-ubyte"},
        {"f-images-idx3-ubyte/f-images.idx3-ubyte", "f-labels-idx1-ubyte/f-labels.idx1-ubyte"},
        {"images.idx", "labels.idx"}}) {
    const std::string path = folder().Write(labels, "");
    EXPECT_EQ(FindIdxLabels(LocalFileSystem(), folder().Path(images)), path);
  }
  EXPECT_THAT([&] { FindIdxLabels(LocalFileSystem(), folder().Path("images/digits")); },
              Refuses("found by name"));
}

}  // namespace
}  // namespace hedgerow::testing
