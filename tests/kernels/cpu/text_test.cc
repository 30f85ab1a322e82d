#include <charconv>
#include <random>

#include "kernels/cpu/text_cells.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/cpu/text_scan.h"
#include "kernels/cpu/text_words.h"
#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

std::string RandomText(int64_t size, std::string_view alphabet, std::mt19937_64& random) {
  std::string text(size, ' ');
  for (char& byte : text) byte = alphabet[random() % alphabet.size()];
  return text;
}

Guarded<char> Padded(std::string text, char padding) {
  text.append(cpu::kTextPadding, padding);
  return Guarded(std::vector(text.begin(), text.end()));
}

// Cells of 0 to 10 bytes, most of them 0 or 8.
struct RandomLine {
  RandomLine(int64_t count, std::string_view alphabet, std::mt19937_64& random) {
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t size = random() % 2 == 0 ? random() % 11 : random() % 2 * 8;
      cells.push_back(RandomText(static_cast<int64_t>(size), alphabet, random));
      text += cells.back() + "\t";
      bounds.push_back(static_cast<int32_t>(text.size()) - 1);
    }
  }

  std::vector<std::string> cells;
  std::string text;
  std::vector<int32_t> bounds = {-1};
};

TEST(TextKernels, FindSeparatorsCountsAllAndWritesUpToTheLimit) {
  ForEachInstructionSet([] {
    std::mt19937_64 random(1);
    for (int64_t size = 0; size < 300; ++size) {
      const std::string text = RandomText(size, size % 5 == 0 ? "\t" : "\tab\x89", random);
      std::vector<int32_t> expected;
      for (int32_t i = 0; i < size; ++i) {
        if (text[i] == '\t') expected.push_back(i);
      }
      const int64_t limit = size % 47;
      Guarded<int32_t> positions(limit + cpu::kTextPadding);
      ASSERT_EQ(cpu::FindSeparators(Padded(text, '\t').data(), size, '\t', limit, positions.data()),
                std::ssize(expected));
      expected.resize(std::min(limit, std::ssize(expected)));
      EXPECT_EQ(std::vector(positions.data(), positions.data() + expected.size()), expected);
    }
  });
}

TEST(TextKernels, FindUnusualByteKnowsEveryByteAndIgnoresThePadding) {
  ForEachInstructionSet([] {
    for (int byte = 0; byte < 256; ++byte) {
      std::string text(131, 'a');
      const int at = byte % 131;
      text[at] = static_cast<char>(byte);
      const bool plain = byte == '\t' || byte == '\n' || (byte >= '#' && byte < 128);
      EXPECT_EQ(cpu::FindUnusualByte(Padded(text + "a", ' ').data(), 131), plain ? 131 : at)
          << byte;
    }
  });
}

TEST(TextKernels, ParseDigitCellsReadsShortNumbersAndReportsTheRest) {
  ForEachInstructionSet([] {
    std::mt19937_64 random(2);
    for (int64_t count = 8; count <= 64; ++count) {
      const RandomLine line(count, "0123456789012345678901234567890123456789/:-.a\xff", random);
      Guarded<float> values(count);
      const uint64_t unusual = cpu::ParseDigitCells(
          Padded(line.text, '7').data(), Guarded(line.bounds).data(), count, values.data());
      for (int64_t i = 0; i < count; ++i) {
        const std::string& cell = line.cells[i];
        const bool usual = cell.size() <= 8 && cell.find_first_not_of("0123456789") == cell.npos;
        ASSERT_EQ((unusual >> i & 1) == 0, usual) << cell;
        if (!usual) continue;
        EXPECT_EQ(values.data()[i], std::stof("0" + cell));
      }
    }
  });
}

TEST(TextKernels, HashWordCellsAgreesWithTheHashLibrary) {
  ForEachInstructionSet([] {
    std::mt19937_64 random(3);
    for (int64_t count = 8; count <= 64; ++count) {
      const RandomLine line(count, "0123456789abcdefXYZ_.-\x01\x80\xff", random);
      std::vector<uint64_t> salts;
      std::vector<uint64_t> empty_keys;
      std::vector<uint64_t> expected;
      for (const std::string& cell : line.cells) {
        const uint64_t name_hash = random();
        salts.push_back(cpu::WordSalt(name_hash));
        empty_keys.push_back(cpu::TextKey(name_hash, ""));
        expected.push_back(cpu::TextKey(name_hash, cell));
      }
      Guarded<uint64_t> keys(count);
      const uint64_t unusual =
          cpu::HashWordCells(Padded(line.text, '7').data(), Guarded(line.bounds).data(), count,
                             Guarded(salts).data(), Guarded(empty_keys).data(), keys.data());
      for (int64_t i = 0; i < count; ++i) {
        const bool usual = line.cells[i].size() % 8 == 0 &&
                           line.cells[i].find_first_of(".-\x01\x80\xff") == std::string::npos;
        ASSERT_EQ((unusual >> i & 1) == 0, usual) << line.cells[i];
        if (!usual) continue;
        EXPECT_EQ(keys.data()[i], expected[i]);
      }
    }
  });
}

TEST(TextKernels, TheCensusCountsQuotesAndFindsAnyOtherByte) {
  ForEachInstructionSet([] {
    for (int64_t size = 1; size < 140; size += 3) {
      std::string text(size, '\t');
      for (int64_t i = 0; i < size; i += 2) text[i] = '"';
      const cpu::TextCensus census = cpu::TakeCensus((text + "\"\x01").data(), size);
      EXPECT_EQ(census.quotes, (size + 1) / 2);
      EXPECT_TRUE(census.printable_ascii);
      text[size * 7 / 8] = size % 2 == 0 ? '\n' : '\xc3';
      EXPECT_FALSE(cpu::TakeCensus(text.data(), size).printable_ascii);
    }
  });
}

TEST(TextWords, AgreeWithLoopsOverBytes) {
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    // Of the exact size, so that the sanitizer sees a read past the end.
    std::vector<char> bytes(random() % 22);
    for (char& byte : bytes) byte = static_cast<char>('0' + random() % 10);
    const std::string digits(bytes.begin(), bytes.end());
    if (!bytes.empty() && round % 2 == 0)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::string_view text(bytes.data(), bytes.size());

    ASSERT_EQ((cpu::FindAnyOf<':', '7'>(text)), std::min(text.find_first_of(":7"), text.size()));
    ASSERT_EQ(cpu::SameText(text, digits), text == digits);
    uint64_t expected = 0;
    const bool is_number = !text.empty() && text.size() < 20 &&
                           std::from_chars(text.begin(), text.end(), expected).ptr == text.end();
    uint64_t number = 0;
    ASSERT_EQ(cpu::ParseDigits(text, number), is_number) << text;
    ASSERT_TRUE(!is_number || number == expected) << text;
  }
}

}  // namespace
}  // namespace hedgerow::testing
