#include <cmath>
#include <random>

#include "data/formats/criteo.h"
#include "data/formats/format.h"
#include "kernels/cpu/text_hash.h"
#include "tests/data/logs.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::Each;
using ::testing::FloatNear;
using ::testing::Pointwise;

ReadOptions LabelOptional() { return {.purpose = Purpose::kPredicting}; }

auto Reading(const std::string& text, const ReadOptions& options = {}) {
  return [=] { ReadText(text, options); };
}

std::string WithoutLabels(const std::string& log) {
  std::vector<std::string> lines = Split(log, '\n');
  for (std::string& line : lines) line.erase(0, 2);
  return Join(lines, "\n");
}

// Saved models hold these keys, so they may never change.
TEST(CriteoFormat, KeysAreFrozen) {
  const std::tuple<int, std::string, uint64_t> vectors[] = {
      {1, "Köln", 0xd65fb9cd61320a06},
      {1, "007", 0xaf0d85e97d5a8467},
      {1, "7", 0xcf791af9ed92b134},
      {1, "", 0xa6a7a7b5f160f36a},
      {1, "0", 0xa0fdf2b929a5fda6},
      {1, "68fd1e64", 0xbb7b4148340ac23e},
      {26, "68fd1e64", 0xb41532aca39e2800},
      {1, "a cell of more than sixteen bytes", 0xa7c647ebdd90719d},
  };
  for (const auto& [id, text, key] : vectors) {
    EXPECT_EQ(ReadText(CriteoLine({{13 + id, text}})).keys[id - 1], key) << text;
  }
}

TEST(CriteoFormat, CountsAreClampedAndLogged) {
  std::vector<float> counts = ReadText(CriteoLine({{1, "-3"},
                                                   {2, "-1"},
                                                   {3, "0"},
                                                   {4, ""},
                                                   {5, "7"},
                                                   {6, "7.0"},
                                                   {7, "+0.7E1"},
                                                   {8, "1e-60"},
                                                   {9, "3e38"}}))
                                  .counts;
  counts.resize(9);
  EXPECT_THAT(counts, Pointwise(FloatNear(1e-5F), {0.0F, 0.0F, 0.0F, 0.0F, 2.07944F, 2.07944F,
                                                   2.07944F, 0.0F, 88.59685F}));
}

TEST(CriteoFormat, AgreesWithAPlainParserOnRandomLines) {
  std::mt19937_64 random(1);
  const auto text = [&](std::string_view alphabet, size_t size) {
    std::string cell(size, ' ');
    for (char& byte : cell) byte = alphabet[random() % alphabet.size()];
    return cell;
  };
  std::string log;
  Examples expected;
  for (int row = 0; row < 600; ++row) {
    const std::string label = text("01", 1) + (row % 9 == 0 ? ".0" : "");
    expected.labels.push_back(std::stof(label));
    log += label;
    for (int i = 1; i <= 13; ++i) {
      std::string cell = text("0123456789", random() % 12);
      if (!cell.empty() && random() % 8 == 0)
        cell.insert(0, text("-+0", 1)).append(text(".0", 1)).append("5");
      expected.counts.push_back(cell.empty() ? 0 : std::log1p(std::max(std::stof(cell), 0.0F)));
      log += "\t" + cell;
    }
    for (int i = 1; i <= 26; ++i) {
      const size_t size = random() % 4 == 0 ? random() % 300 : random() % 2 * 8;
      const std::string cell =
          Replaced(text(row % 5 == 0 ? "ab!e" : "0123456789abcdef,", size), "!e", "é");
      expected.keys.push_back(cpu::TextKey(cpu::HashName(StrCat("C", i)), cell));
      log += "\t" + cell;
    }
    log += row % 3 == 0 ? "\r\n" : "\n";
  }
  const Examples actual = ReadText(log, {.batch_size = 37});
  EXPECT_EQ(actual.labels, expected.labels);
  EXPECT_THAT(actual.counts, Pointwise(FloatNear(1e-5F), expected.counts));
  EXPECT_EQ(actual.keys, expected.keys);
}

TEST(CriteoFormat, FilesAsPeopleSaveThemGiveTheSameExamples) {
  const std::string first = SyntheticLog(5);
  const std::string second = CriteoLine({{1, ""}, {14, "abcdef"}, {15, "abcdefg"}, {39, ""}});
  const std::string log = first + second;
  const std::string header = CriteoHeader();
  const std::string mark = "\xef\xbb\xbf";
  const std::string quoted = Replaced(Replaced(header + log, "\t", "\"\t\""), "\n", "\"\n\"");
  const std::map<std::string, std::string> variants = {
      {"CRLF", Replaced(log, "\n", "\r\n")},
      {"CR", Replaced(log, "\n", "\r")},
      {"no last newline", log.substr(0, log.size() - 1)},
      {"byte-order marks", mark + first + mark + second},
      {"blank lines", "\n \n" + first + std::string(39, '\t') + "\n" + second + "\n\n"},
      {"headers", mark + header + first + header + second},
      {"header in another case", Replaced(Replaced(header, "C", "c"), "label", "Click") + log},
      {"quotes", "\"" + quoted.substr(0, quoted.size() - 1)},
      {"spaces", Replaced(log, "\t", "\t ")},
  };
  const Examples clean = ReadText(log);
  ASSERT_EQ(clean.labels.size(), 6);
  for (const auto& [name, text] : variants) {
    EXPECT_TRUE(ReadText(text, {.batch_size = 4}) == clean) << name;
    EXPECT_TRUE(ReadText(text, LabelOptional()) == clean) << name;
  }
  EXPECT_TRUE(ReadText(CriteoLine({{14, R"("a""b")"}})) == ReadText(CriteoLine({{14, "a\"b"}})));
}

TEST(CriteoFormat, EachFileDecidesWhetherItHasLabels) {
  const std::string log = SyntheticLog(20);
  const TempFolder folder;
  folder.Write("a", log);
  folder.Write("b", CriteoHeader().substr(sizeof("label")) + WithoutLabels(log));
  Examples expected = ReadText(log + log);
  std::fill(expected.labels.begin() + 20, expected.labels.end(), 0);
  EXPECT_TRUE(ReadFiles(folder.Path(), LabelOptional()) == expected);
  EXPECT_THAT(Reading(WithoutLabels(log)), Refuses("log.tsv:1", "lack its label"));
  EXPECT_THAT(Reading(log + WithoutLabels(log), LabelOptional()), Refuses(":21", "39 columns"));
}

TEST(CriteoFormat, WithoutLabelsALineOfEmptyCellsIsAnExample) {
  const Examples examples = ReadText(std::string(38, '\t') + "\n", LabelOptional());
  EXPECT_EQ(examples.labels.size(), 1);
  EXPECT_THAT(examples.counts, Each(0));
}

TEST(CriteoFormat, RefusesABadCellByFileLineColumnAndValue) {
  const std::string start = CriteoHeader() + "\r\n" + CriteoLine();
  for (const char* cell : {"inf", "-Infinity", "1e39", "12x", "1,500", "0x10", "-", "+-1"}) {
    EXPECT_THAT(Reading(start + CriteoLine({{5, cell}})),
                Refuses("log.tsv:4: column 6 (I5)", StrCat(Quoted{cell})));
  }
  for (const char* cell : {"2", "-2", "0.5", "", "nan", "maybe"}) {
    EXPECT_THAT(Reading(start + CriteoLine({{0, cell}})),
                Refuses("log.tsv:4: column 1 (label)", StrCat(Quoted{cell})));
  }
}

TEST(CriteoFormat, NamesWhatIsWrongWithALine) {
  const std::string line = CriteoLine();
  EXPECT_THAT(Reading(line + Replaced(line, "\t", ",")), Refuses("log.tsv:2", "commas"));
  EXPECT_THAT(Reading(Replaced(line, "\t", " ")), Refuses("spaces"));
  EXPECT_THAT(Reading(Replaced(CriteoLine({{38, ""}, {39, ""}}), "\t\t", "")),
              Refuses("38 columns", "empty cells"));
  EXPECT_THAT(Reading(line + Replaced(line, "\n", "\t\n")),
              Refuses("41 columns", "stray separator"));
  EXPECT_THAT(Reading(std::string(5000, '\t') + line), Refuses("5040 columns"));
  EXPECT_THAT(Reading(CriteoLine({{20, std::string("abc\0defg", 8)}})), Refuses("binary", "\\x00"));
}

TEST(CriteoFormat, AMisspeltFormatIsRefused) {
  EXPECT_THAT([] { FormatNamed("critoe"); }, Refuses("'critoe'", "did you mean 'criteo'"));
}

}  // namespace
}  // namespace hedgerow::testing
