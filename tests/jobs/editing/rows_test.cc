#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "framework/table/key_stats.h"
#include "jobs/editing/keys.h"
#include "jobs/editing/row_files.h"
#include "jobs/editing/rows_npy.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/tables.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

template <typename... Values>
std::string Bytes(Values... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}

std::string Npy(const std::string& dictionary, const std::string& data) {
  return "\x93NUMPY\x02" + Bytes('\0', static_cast<uint32_t>(dictionary.size())) + dictionary +
         data;
}

std::string KeyedNpy(const char* key, const char* weight, int64_t rows, const std::string& data) {
  return FormatNpyHeader({{{"key", key}, {"weights", weight, {2}}}, {rows}}) + data;
}

class RowFiles : public ::testing::Test {
 protected:
  RowFiles() {
    scope_.Add("t", Variable(MakeTable(2, 4, 2, {{"h", StateSpec::Extent::kPerRow, 3}})));
    scope_.Add("copy", Variable(MakeTable(2, 7)));
    std::fill_n(scope_.Add("w", Variable(std::make_unique<Parameter>(Shape{2, 2}))).tensor().data(),
                4, 0.0F);
  }

  ImportCounts Import(const char* file, const std::string& contents, const char* name = "t") {
    return ImportRows(LocalFileSystem(), folder_.Write(file, contents), scope_, name);
  }
  std::string Export(const char* file, const char* name = "t") {
    ExportRows(scope_.Get(name), LocalFileSystem(), folder_.Path(file));
    return ReadFile(folder_.Path(file));
  }
  void ExpectRefusal(const char* file, const std::string& contents, const char* cause,
                     const char* name = "t") {
    const std::string before = Export("out", name);
    EXPECT_THAT([&] { Import(file, contents, name); }, Refuses(file, cause)) << contents;
    EXPECT_EQ(Export("out", name), before);
  }
  Variable& variable() { return scope_.Get("t"); }

 private:
  TempFolder folder_;
  Scope scope_;
};

TEST(Keys, AreAnyPatternOf64BitsAndNeverAFloat) {
  EXPECT_EQ(ParseKey("9007199254740993"), (uint64_t{1} << 53) + 1);
  EXPECT_EQ(ParseKey("-1"), ParseKey("18446744073709551615"));
  EXPECT_EQ(ParseKey("-9223372036854775808"), ParseKey("+9223372036854775808"));
  for (const char* text : {"18446744073709551616", "-9223372036854775809"}) {
    EXPECT_THAT([&] { ParseKey(text); }, Refuses(text, "64 bits"));
  }
  for (const char* text : {"7.0", "9.007199254740992e+15"}) {
    EXPECT_THAT([&] { ParseKey(text); }, Refuses(text, "float"));
  }
  for (const char* text : {"", "-", "--1", "0x10", "1 2"}) {
    EXPECT_THAT([&] { ParseKey(text); }, Refuses("not a whole number"));
  }
}

TEST_F(RowFiles, LargeKeysKeepTheirDigits) {
  Import("in",
         "-1 5 0\n9007199254740993 2 0\n9007199254740992 1 0\n"
         "9223372036854775808 4 0\n9223372036854775807 3 0.1\n");
  const std::string text =
      "9007199254740992\t1\t0\n9007199254740993\t2\t0\n9223372036854775807\t3\t0.1\n"
      "9223372036854775808\t4\t0\n18446744073709551615\t5\t0\n";
  EXPECT_EQ(Export("out"), text);
  Import("in.npy", Export("out.npy"), "copy");
  EXPECT_EQ(Export("out", "copy"), text);
  ExpectRefusal("in", "1 0 0\n18446744073709551616 0 0\n", "in:2");
}

TEST_F(RowFiles, TextGivesBackEveryBit) {
  std::mt19937 random(1);
  for (const uint64_t key : RandomKeys(3000, 1)) {
    float* row = variable().table().Put(key, 0, 0);
    const auto any = std::bit_cast<float>(static_cast<uint32_t>(random()));
    row[0] = std::isfinite(any) ? any : -0.0F;
    // Reading this one through a double gives its neighbour.
    row[1] = 7.038531e-26F;
  }
  EXPECT_EQ(Import("in", Export("out"), "copy").added, 3000);
  EXPECT_EQ(Export("out.npy", "copy"), Export("out.npy"));
}

TEST_F(RowFiles, ImportKeepsCountsAndState) {
  Table& table = variable().table();
  See(table, {1, 2});
  See(table, {1}).rows[0][2] = 9;
  const ImportCounts counts = Import("in", "1 1 1\n2 1 1\n3 1 1\n");
  EXPECT_EQ(std::pair(counts.added, counts.replaced), std::pair(2L, 1L));
  const auto row = [](uint32_t count, float state) {
    const auto one = std::bit_cast<uint32_t>(1.0F);
    return KeyContents{count, {one, one, std::bit_cast<uint32_t>(state)}};
  };
  EXPECT_EQ(ContentsOf(table),
            (std::map<uint64_t, KeyContents>{
                {1, row(2, 9)}, {2, row(kUnknownCount + 1, 3)}, {3, row(kUnknownCount, 3)}}));
}

TEST_F(RowFiles, TextIsTakenAsPeopleSaveIt) {
  for (const char* text :
       {"\xef\xbb\xbfkey,a,b\r\n1,0.5,-2\r\n7,1e-1,+3", ",0,1\n1,.5,-2,\n7, 0.1, 3\n",
        "# rows\n\n  1   0.5 -2\n7\t0.1 3.0\n\n", "\"1\";\"0.5\";-2\r;;\r7;0.1;3\r",
        "key\ta\tb\n1\t0.5\t-2\nkey\ta\tb\n7\t0.1\t3\n"}) {
    EXPECT_EQ(Import("in", text).added, 2) << text;
    EXPECT_EQ(Export("out"), "1\t0.5\t-2\n7\t0.1\t3\n") << text;
    variable().table().Erase(std::vector<uint64_t>{1, 7});
  }
}

TEST_F(RowFiles, BadTextIsNamedAndChangesNothing) {
  ExpectRefusal("in", "1 0 0\n2 0", "in:2: the width of key 2 is 1, but must be 2");
  ExpectRefusal("in", "1 0 0 0\n", "in:1: the width of key 1 is 3");
  ExpectRefusal("in", "-1 0 0\n\n18446744073709551615 0 0\n",
                "in:3: key 18446744073709551615 is rep");
  ExpectRefusal("in", "1 0 0\n2.000e+00 0 0\n", "in:2: the key '2.000e+00' is written as a float");
  ExpectRefusal("in", "x1 0.5 0\n2 0 0\n", "in:1: the key 'x1'");
  ExpectRefusal("in", "1 0 0\n2 nan 0\n", "in:2: the weight 'nan'");
  ExpectRefusal("in", "1,0,0\n#N/A,0,0\n", "in:2: the key '#N/A'");
  ExpectRefusal("in", "1 1e39 0\n", "in:1: the weight '1e39'");
  ExpectRefusal("in", "1\t0,5\t2\n", "decimals with a point");
  ExpectRefusal("in", "1\t0,5\n", "in:1: the width");
  ExpectRefusal("in", "1,,2\n", "in:1: the weight ''");
  ExpectRefusal("in", "key a b\n", "no keys");
  ExpectRefusal("in", "0 1 1\n2 1 1\n", "no row 2", "w");
}

TEST_F(RowFiles, NpyIsWrittenAsNumPyWritesIt) {
  Import("in", "5 1 2\n");
  std::string header =
      "{'descr': [('key', '<u8'), ('weights', '<f4', (2,))], 'fortran_order': False, "
      "'shape': (1,), }";
  header.resize(117, ' ');
  EXPECT_EQ(Export("out.npy"), "\x93NUMPY\x01" + Bytes('\0', uint16_t{118}) + header + "\n" +
                                   Bytes(uint64_t{5}, 1.0F, 2.0F));
}

TEST_F(RowFiles, NpyConvertsOtherIntegersAndDoubles) {
  Import("in.npy", KeyedNpy("<i4", "<f8", 1, Bytes(int32_t{-1}, 0.1, 2.0)));
  EXPECT_EQ(Export("out"), "18446744073709551615\t0.1\t2\n");
  Import("in.npy",
         Npy(R"({"shape":(2,2),"descr":"<f8","fortran_order":False})", Bytes(1.0, 2.0, 3.0, 4.0)),
         "w");
  EXPECT_EQ(Export("out", "w"), "0\t1\t2\n1\t3\t4\n");
}

TEST_F(RowFiles, BadNpyIsNamedAndChangesNothing) {
  const std::string row = Bytes(uint64_t{5}, 1.0F, 2.0F);
  const std::string good = KeyedNpy("<u8", "<f4", 1, row);
  for (size_t size = 0; size < good.size(); size += 7) {
    ExpectRefusal("in.npy", good.substr(0, size), "truncated");
  }
  ExpectRefusal("in.npy", KeyedNpy("<u8", "<f4", (int64_t{1} << 60) + 1, row), "truncated");
  ExpectRefusal("in.npy", good + row, "32 bytes follow");
  ExpectRefusal("in.npy", KeyedNpy("<u8", "<f4", 2, row + row), "index 1: key 5 is repeated");
  ExpectRefusal("in.npy", KeyedNpy("<f8", "<f4", 1, row), "float may have lost digits");
  ExpectRefusal("in.npy", KeyedNpy("<u8", ">f4", 1, row), "'>f4'");
  ExpectRefusal("in.npy", KeyedNpy("<u8", "<f4", 1, Bytes(uint64_t{5}, 1.0F, NAN)), "index 0");
  ExpectRefusal("in.npy", FormatNpyHeader({{{"k", "<u8"}, {"w", "<f4", {3}}}, {1}}), "(3,)");
  ExpectRefusal("in.npy", Export("out.npy", "w"), "dtype=");
  ExpectRefusal("in.npy", good, "plain array", "w");
  ExpectRefusal("in.npy", Npy("{'descr': '<f4', 'fortran_order': True, 'shape': (2, 2)}", row),
                "Fortran", "w");
  ExpectRefusal("in.npy", Npy("{'descr': '<f4', 'shape': (-2,", ""), "header is damaged");
  ExpectRefusal("in.npy", "1 0.5 0.5\n", "not a .npy file");
}

TEST_F(RowFiles, AFailedExportLeavesTheOldFileOrTheNewOne) {
  Import("in", "1 2 3\n");
  for (int failing = 1;; ++failing) {
    MemoryFileSystem files;
    files.Create("rows")->WriteAt(0, "old");
    int calls = 0;
    files.before_call = [&](const std::string& /*path*/) {
      if (++calls == failing) throw Error("the disk is full");
    };
    try {
      ExportRows(variable(), files, "rows");
      files.before_call = nullptr;
      EXPECT_EQ(ReadWholeFile(*files.AfterPowerCut(0), "rows", 99), "1\t2\t3\n");
      return;
    } catch (const Error&) {
      ASSERT_GE(calls, failing);
      EXPECT_THAT(ReadWholeFile(files, "rows", 99), ::testing::AnyOf("old", "1\t2\t3\n"));
      EXPECT_THAT(files.List("."), ::testing::ElementsAre("rows"));
    }
  }
}

}  // namespace
}  // namespace hedgerow::testing
