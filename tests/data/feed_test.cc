#include "data/feed.h"

#include <cmath>
#include <random>

#include "tests/support/bits.h"
#include "tests/support/expect.h"
#include "tests/support/tables.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

VarMeta Ids(int levels = 0, int64_t fixed_length = kUnknown) {
  VarMeta meta = {.shape = {kUnknown}, .dtype = DataType::kInt64};
  for (int level = 0; level < levels; ++level) meta.lod.Push({nullptr, fixed_length});
  return meta;
}

std::string Json(const Variable& variable) {
  constexpr size_t kStart = std::string_view(R"({"x": )").size();
  JsonObject json;
  const std::string text = AddVariable(json, "x", variable).Text();
  return text.substr(kStart, text.size() - kStart - 1);
}

// Parses a line for the variable x. The name "unused" is known too.
void FeedLine(const std::string& line, const VarMeta& declared, Variable& x) {
  const FeedTarget targets[] = {{"x", declared, &x}, {"unused", Ids(), nullptr}};
  ParseFeedLine(line, targets);
}

std::string Echo(const VarMeta& declared, const std::string& value) {
  Variable x(declared);
  FeedLine("{\"x\": " + value + "}", declared, x);
  return Json(x);
}

auto Feeding(const VarMeta& declared, const std::string& value) {
  return [=] { Echo(declared, value); };
}

TEST(Feed, TakesNumbersAndNestedOrFlatArrays) {
  EXPECT_EQ(Echo({}, "-2.15"), "-2.15");
  EXPECT_EQ(Echo({{kUnknown}}, "3"), "[3]");
  EXPECT_EQ(Echo({{kUnknown, 2}}, "[[1, 0.5], [1e-60, 1e30]]"), "[[1, 0.5], [0, 1e+30]]");
  EXPECT_EQ(Echo({{2, kUnknown}}, R"({"data": [1, 2, 3, 4]})"), "[[1, 2], [3, 4]]");
  EXPECT_EQ(Echo({{2, 1}}, "[1, 2]"), "[[1], [2]]");
  EXPECT_EQ(Echo({{kUnknown, 2}}, "[]"), "[]");
  EXPECT_EQ(Echo({{2, kUnknown}}, "[[], []]"), "[[], []]");
}

TEST(Feed, RefusesDataOfAnotherShape) {
  const VarMeta pairs = {{kUnknown, 2}};
  EXPECT_THAT(Feeding(pairs, "[1, 2, 3]"), Refuses("variable 'x'", "[3]", "[-1, 2]"));
  EXPECT_THAT(Feeding(pairs, "[[1], [2]]"), Refuses("[2, 1]", "[-1, 2]"));
  EXPECT_THAT(Feeding({{kUnknown, kUnknown}}, "[1, 2]"), Refuses("does not fit"));
  EXPECT_THAT(Feeding(pairs, "[[1, 2], [3]]"), Refuses("length 1", "length 2"));
  for (const char* mixed : {"[[1, 2], 3]", "[1, [2]]", "[[], 1]", "[1, []]", "[[1], [[2]]]"}) {
    EXPECT_THAT(Feeding(pairs, mixed), Refuses("mix")) << mixed;
  }
}

TEST(Feed, KeepsAll64BitsOfIds) {
  EXPECT_EQ(
      Echo(Ids(),
           "[9007199254740992, 9007199254740993, 9223372036854775807, "
           "9223372036854775808, 18446744073709551615, -1]"),
      "[9007199254740992, 9007199254740993, 9223372036854775807, -9223372036854775808, -1, -1]");
  for (const std::string bad : {"18446744073709551616", "-9223372036854775809", "1.5", "1e3"}) {
    EXPECT_THAT(Feeding(Ids(), "[" + bad + "]"), Refuses("variable 'x'", bad, "integer"));
  }
}

TEST(Feed, RefusesWhatIsNotAFiniteNumber) {
  const VarMeta floats = {{kUnknown}};
  EXPECT_THAT(Feeding(floats, "[1e39]"), Refuses("'1e39'", "FP32"));
  EXPECT_THAT(Feeding(floats, "[1e999]"), Refuses("'1e999'", "out of range"));
  EXPECT_THAT(Feeding(floats, "[NaN]"), Refuses("variable 'x'", "invalid JSON at byte 8"));
  EXPECT_THAT(Feeding(floats, "[null]"), Refuses("null"));
  EXPECT_THAT(Feeding(floats, "true"), Refuses("true"));
  EXPECT_THAT(Feeding(floats, "[{}]"), Refuses("an object"));
  EXPECT_THAT(Feeding(Ids(), R"(["7"])"), Refuses("the string '7'"));
}

TEST(Feed, SetsAndClearsTheLod) {
  Variable x(Ids(2));
  FeedLine(R"({"x": {"lod": [[0, 3], [0, 2, 2, 3]], "data": [6, 0, 6]}})", Ids(2), x);
  ASSERT_EQ(x.meta().lod.depth(), 2);
  EXPECT_THAT(*x.meta().lod[0].offsets, ElementsAre(0, 3));
  EXPECT_THAT(*x.meta().lod[1].offsets, ElementsAre(0, 2, 2, 3));
  FeedLine(R"({"x": [6]})", Ids(2), x);
  EXPECT_EQ(x.meta().lod.depth(), 0);
}

TEST(Feed, RefusesABadLod) {
  const auto with_lod = [](const std::string& lod) {
    return R"({"data": [1, 2], "lod": )" + lod + "}";
  };
  EXPECT_THAT(Feeding(Ids(1), with_lod("[[0, 3]]")), Refuses("'x'", "ends at 3", "2 rows"));
  EXPECT_THAT(Feeding(Ids(2), with_lod("[[0, 2]]")), Refuses("depth 1", "lod_level 2"));
  EXPECT_THAT(Feeding(Ids(1, 1), with_lod("[[0, 2]]")), Refuses("must have length 1"));
  EXPECT_THAT(Feeding(Ids(), with_lod("[[0], [0], [0], [0], [0]]")), Refuses("limit"));
  EXPECT_THAT(Feeding(Ids(1), with_lod("[[[0, 2]]]")), Refuses("flat"));
  for (const char* lod : {"[0, 2]", "2", "[[0, 2], 2]"}) {
    EXPECT_THAT(Feeding(Ids(1), with_lod(lod)), Refuses("array of arrays")) << lod;
  }
  EXPECT_THAT(Feeding({}, R"({"data": 1, "lod": [[0, 1]]})"), Refuses("scalar"));
  EXPECT_THAT(Feeding(Ids(1), R"({"lod": [[0]]})"), Refuses("no \"data\""));
  EXPECT_THAT(Feeding(Ids(1), R"({"data": [], "lods": []})"), Refuses("did you mean 'lod'"));
  EXPECT_THAT(Feeding(Ids(1), R"({"data": [], "data": []})"), Refuses("twice"));
}

TEST(Feed, MergesSparseRows) {
  const VarMeta rows = SelectedRowsMeta(2);
  EXPECT_EQ(Echo(rows, R"({"keys": [-9, -9], "values": [[1, 2], [3, 4]]})"),
            R"({"keys": [-9], "values": [[4, 6]]})");
  EXPECT_EQ(Echo(rows, R"({"keys": [], "values": []})"), R"({"keys": [], "values": []})");
  EXPECT_THAT(Feeding(rows, R"({"keys": [1, 2], "values": [[1, 2]]})"), Refuses("[2, 2]"));
  EXPECT_THAT(Feeding(rows, "[[1, 2]]"), Refuses("\"keys\""));
}

TEST(Feed, ChecksTheLineAndItsNames) {
  Variable x(Ids());
  const auto line = [&](const std::string& text) {
    return [&x, text] { FeedLine(text, Ids(), x); };
  };
  line(R"({"unused": {"any": [null, {"x": "y"}]}, "x": [4]})")();
  EXPECT_EQ(Json(x), "[4]");
  EXPECT_THAT(line(R"({"unused": 1})"), Refuses("no value for 'x'"));
  EXPECT_THAT(line(R"({"x": 1, "unsued": 1})"), Refuses("did you mean 'unused'"));
  EXPECT_THAT(line(R"({"x": 1, "x": 1})"), Refuses("'x' is given twice"));
  EXPECT_THAT(line(R"({"unused": )" + std::string(100000, '[')), Refuses("nested", "limit"));
  EXPECT_THAT(line(R"({"x": 1} {"x": 1})"), Refuses("invalid JSON"));
  EXPECT_THAT(line(R"({"x": [1)"), Refuses("invalid JSON", "end of input"));
  EXPECT_THAT(line(std::string("{\"x\": 1}\0?", 10)), Refuses("binary"));
  for (const char* text : {"[1]", "1", "null"}) EXPECT_THAT(line(text), Refuses("JSON object"));
}

TEST(Feed, ReadsLinesAndSaysWhereOneIsWrong) {
  const TempFolder folder;
  const std::string path = folder.Write("feed", "\xef\xbb\xbf{\"x\": 1}\r\n \r\n{\"x\": 1.5}");
  Variable x(Ids());
  const FeedTarget targets[] = {{"x", Ids(), &x}};
  FeedReader reader(LocalFileSystem(), path);
  ASSERT_TRUE(reader.Next(targets));
  EXPECT_EQ(Json(x), "[1]");
  EXPECT_EQ(reader.Where(), path + ":1");
  EXPECT_THAT([&] { reader.Next(targets); }, Refuses("feed:3: variable 'x'"));
  EXPECT_FALSE(reader.Next(targets));
}

TEST(FeedOutput, FloatsComeBackWithTheSameBitsAndTheRestAreNull) {
  const VarMeta meta = {{2000}};
  std::mt19937 random(1);
  std::vector<float> values;
  while (values.size() < 2000) {
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(random()));
    if (std::isfinite(value)) values.push_back(value);
  }
  Variable x(meta);
  x.tensor().Allocate();
  std::ranges::copy(values, x.tensor().data());
  FeedLine("{\"x\": " + Json(x) + "}", meta, x);
  EXPECT_EQ(Bits({x.tensor().data(), 2000}), Bits(values));

  x.tensor().Resize({2});
  std::ranges::copy(std::array{NAN, -INFINITY}, x.tensor().data());
  EXPECT_EQ(Json(x), "[null, null]");
}

TEST(FeedOutput, ATableGivesItsRowsInOrderOfKey) {
  Variable table(MakeTable(1, 4, 2));
  See(table.table(), {7, UINT64_MAX, 3, 5});
  const std::vector<float*> rows = See(table.table(), {7, UINT64_MAX, 3}).rows;
  for (int i = 0; i < 3; ++i) *rows[i] = static_cast<float>(i);
  EXPECT_EQ(Json(table), R"({"keys": [-1, 3, 7], "values": [[1], [2], [0]]})");
}

}  // namespace
}  // namespace hedgerow::testing
