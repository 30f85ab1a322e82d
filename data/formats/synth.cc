#include "data/formats/synth.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <vector>

#include "data/formats/criteo.h"
#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"
#include "kernels/math/random.h"

namespace hedgerow {
namespace {

// The distinct values in each id column of the Criteo Kaggle set.
constexpr std::array<double, criteo::kIds> kCardinalities = {
    1460, 583,   10131227, 2202608, 305,  24,   12517, 633,     3,  93145, 5683,   8351593, 3194,
    27,   14992, 5461306,  10,      5652, 2173, 4,     7046547, 18, 15,    286181, 105,     142572};
constexpr double kZipfExponent = 1.15;

// A count is missing with some chance, and otherwise its logarithm is uniform up to a bound.
constexpr double kMissingCountShare = 0.2;
constexpr std::array<float, criteo::kCounts> kCountBits = {4, 9, 7, 5, 16, 9, 6, 6, 9, 2, 4, 3, 5};

constexpr math::RandomStream kPlanted(0);
constexpr float kBias = -1.4F;
constexpr float kWeightBound = 0.25F;
constexpr float kFactorBound = 0.22F;
constexpr size_t kFactors = 4;

constexpr int64_t kRowsPerTask = 1024;
constexpr int64_t kTasksPerRound = 32;

// Draws ranks from 1 to a cardinality, by inverting the integral of the power law.
class Zipf {
 public:
  Zipf() = default;
  explicit Zipf(double cardinality)
      : cardinality_(cardinality), mass_(1 - std::pow(cardinality + 1, 1 - kZipfExponent)) {}

  uint64_t Rank(double fraction) const {
    const double rank = std::pow(1 - fraction * mass_, 1 / (1 - kZipfExponent));
    return static_cast<uint64_t>(std::min(rank, cardinality_));
  }

 private:
  double cardinality_ = 1;
  double mass_ = 0;
};

// The planted model's logit for one row.
class PlantedScore {
 public:
  void Add(const math::RandomStream& id) {
    logit_ += id.Uniform(0, -kWeightBound, kWeightBound);
    for (size_t k = 0; k < kFactors; ++k) {
      const float factor = id.Uniform(1 + k, -kFactorBound, kFactorBound);
      logit_ += factor * factor_sums_[k];
      factor_sums_[k] += factor;
    }
  }
  double probability() const { return 1 / (1 + std::exp(-double{logit_})); }

 private:
  float logit_ = kBias;
  std::array<float, kFactors> factor_sums_{};
};

uint32_t PlantedId(const math::RandomStream& column, uint64_t rank) {
  return static_cast<uint32_t>(column.Bits(rank));
}

char* WriteHex(uint32_t value, char* out) {
  for (int shift = 28; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[(value >> shift) & 15];
  return out;
}

void AppendRow(const math::RandomStream& random, const std::array<Zipf, criteo::kIds>& zipfs,
               std::string& text) {
  constexpr size_t kMaxCellBytes = 9;
  std::array<char, kMaxCellBytes * criteo::kColumns> line{};
  char* out = line.data() + 1;
  uint64_t draw = 0;
  for (const float bits : kCountBits) {
    *out++ = '\t';
    const bool missing = random.Fraction(draw++) < kMissingCountShare;
    const int count = static_cast<int>(std::exp2(random.Uniform(draw++, 0, bits))) - 1;
    if (!missing) out = std::to_chars(out, out + kMaxCellBytes, count).ptr;
  }
  PlantedScore score;
  for (size_t field = 0; field < zipfs.size(); ++field) {
    const math::RandomStream column = kPlanted.Fork(field);
    const uint32_t id = PlantedId(column, zipfs[field].Rank(random.Fraction(draw++)));
    score.Add(column.Fork(id));
    *out++ = '\t';
    out = WriteHex(id, out);
  }
  *out++ = '\n';
  line[0] = random.Fraction(draw) < score.probability() ? '1' : '0';
  text.append(line.data(), out);
}

}  // namespace

void WriteSyntheticLog(uint64_t seed, int64_t first_row, int64_t rows,
                       FunctionRef<void(std::string_view)> write) {
  Require(rows >= 0, "the number of rows is ", rows, ", and must not be negative");
  Require(first_row >= 0 && first_row <= INT64_MAX - rows, "the first row is ", first_row,
          ", and must be between 0 and ", INT64_MAX - rows);
  std::array<Zipf, criteo::kIds> zipfs;
  std::ranges::transform(kCardinalities, zipfs.begin(), [](double n) { return Zipf(n); });
  // Forked, so that no seed shares the planted model's draws.
  const math::RandomStream log = math::RandomStream(seed).Fork(UINT64_MAX);
  std::vector<std::string> texts(kTasksPerRound);
  for (int64_t done = 0; done < rows;) {
    const int64_t round = std::min(rows - done, kRowsPerTask * kTasksPerRound);
    cpu::ParallelBlocks(round, kRowsPerTask, [&](int64_t begin, int64_t end) {
      std::string& text = texts[begin / kRowsPerTask];
      text.clear();
      for (int64_t i = begin; i < end; ++i) AppendRow(log.Fork(first_row + done + i), zipfs, text);
    });
    for (int64_t begin = 0; begin < round; begin += kRowsPerTask) {
      write(texts[begin / kRowsPerTask]);
    }
    done += round;
  }
}

// The column with the fewest ids has the same few in every log.
bool BeginsSyntheticLog(std::string_view text) {
  const std::vector<std::string> cells = Split(text.substr(0, text.find('\n')), '\t');
  if (cells.size() != criteo::kColumns) return false;
  const auto field =
      static_cast<size_t>(std::ranges::min_element(kCardinalities) - kCardinalities.begin());
  std::string id(8, '0');
  for (uint64_t rank = 1; rank <= static_cast<uint64_t>(kCardinalities[field]); ++rank) {
    WriteHex(PlantedId(kPlanted.Fork(field), rank), id.data());
    if (cells[1 + criteo::kCounts + field] == id) return true;
  }
  return false;
}

}  // namespace hedgerow
