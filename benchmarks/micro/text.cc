// Scanning and hashing lines of the synthetic log. An item is a line.
#include <array>

#include "benchmarks/micro/cases.h"
#include "data/formats/synth.h"
#include "kernels/cpu/text_cells.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/cpu/text_scan.h"

namespace hedgerow::benchmark {
namespace {

constexpr int64_t kCountColumns = 13;
// The label comes first.
constexpr int64_t kFirstWord = 1 + kCountColumns;
constexpr int64_t kLogColumns = kFirstWord + kFields;

struct LogLine {
  std::string_view text;
  // Cell i lies between bounds i and i + 1.
  std::array<int32_t, kLogColumns + cpu::kTextPadding + 1> bounds = {-1};

  void Split() {
    cpu::FindSeparators(text.data(), std::ssize(text), '\t', kLogColumns - 1, &bounds[1]);
    bounds[kLogColumns] = static_cast<int32_t>(text.size());
  }
};

void RepeatForLines(State& state, const auto& work) {
  std::string log;
  WriteSyntheticLog(1, 0, kExamples, [&](std::string_view lines) { log += lines; });
  log.append(cpu::kTextPadding, '\0');
  std::vector<LogLine> lines(kExamples);
  std::string_view rest = log;
  for (LogLine& line : lines) {
    line.text = rest.substr(0, rest.find('\n'));
    line.Split();
    rest.remove_prefix(line.text.size() + 1);
  }
  Repeat(state, kExamples, [&] {
    for (LogLine& line : lines) work(line);
  });
}

void FindUnusualBytes(State& state) {
  RepeatForLines(state, [](const LogLine& line) {
    cpu::FindUnusualByte(line.text.data(), std::ssize(line.text));
  });
}
HEDGEROW_BENCHMARK(FindUnusualBytes);

void SplitCells(State& state) {
  RepeatForLines(state, [](LogLine& line) { line.Split(); });
}
HEDGEROW_BENCHMARK(SplitCells);

void ParseCounts(State& state) {
  std::array<float, kCountColumns> counts{};
  RepeatForLines(state, [&](const LogLine& line) {
    cpu::ParseDigitCells(line.text.data(), &line.bounds[1], kCountColumns, counts.data());
  });
}
HEDGEROW_BENCHMARK(ParseCounts);

void HashWords(State& state) {
  std::array<uint64_t, kFields> salts{};
  std::array<uint64_t, kFields> empty_keys{};
  std::array<uint64_t, kFields> keys{};
  for (int64_t field = 0; field < kFields; ++field) {
    salts[field] = cpu::WordSalt(math::Mix(field));
    empty_keys[field] = cpu::TextKey(math::Mix(field), "");
  }
  RepeatForLines(state, [&](const LogLine& line) {
    cpu::HashWordCells(line.text.data(), &line.bounds[kFirstWord], kFields, salts.data(),
                       empty_keys.data(), keys.data());
  });
}
HEDGEROW_BENCHMARK(HashWords);

// What cells of other lengths get.
void HashWordsOneByOne(State& state) {
  RepeatForLines(state, [](const LogLine& line) {
    for (int64_t cell = kFirstWord; cell < kLogColumns; ++cell) {
      const int32_t start = line.bounds[cell] + 1;
      ::benchmark::DoNotOptimize(
          cpu::TextKey(cell, line.text.substr(start, line.bounds[cell + 1] - start)));
    }
  });
}
HEDGEROW_BENCHMARK(HashWordsOneByOne);

}  // namespace
}  // namespace hedgerow::benchmark
