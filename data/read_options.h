#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/math/hash.h"

namespace hedgerow {

class HelperPool;
struct TableJoin;
using TableJoins = std::vector<TableJoin>;

// A place in a list of files: after that many examples of the file with that number, from 0.
// Shuffled examples count from the start of that file, across the later ones, in the seed's order.
struct DataPosition {
  int64_t file = 0;
  int64_t examples = 0;
  // Also draws the negative examples that are kept.
  uint64_t shuffle_seed = 0;

  bool operator==(const DataPosition&) const = default;
};

// Which examples are read, and in what order.
struct Sampling {
  // 0 keeps the files' order.
  int64_t shuffle_buffer = 0;
  // The share of each file that is held out, below 1. An example's number in its file decides
  // whether it belongs to that, and in a very short file so does the file's content.
  double holdout = 0;
  // Reads the held-out examples in place of the others.
  bool only_held_out = false;
  // Files that give no example are no error.
  bool may_be_empty = false;

  // Whether to read the example with that number in its file, from 1. `shift` is the file's
  // HoldoutShift. Multiples of the golden ratio spread evenly and have no period, so even a short
  // or sorted file gives its due share. Saved positions depend on this rule, so it must not change.
  bool Takes(int64_t number, uint64_t shift = 0) const {
    const uint64_t place = static_cast<uint64_t>(number) * math::kGoldenStride + shift;
    return (static_cast<double>(place) * 0x1p-64 < holdout) == only_held_out;
  }
};

// How one run's files were saved. Unlike the schema, a model does not keep it.
struct FileOptions {
  // If empty, each file's format is recognised.
  std::string format = {};
  // A name that iconv knows. If empty, a byte-order mark decides, and text without one is UTF-8.
  std::string encoding = {};
  // These two are for delimited text, and are worked out from the file if they are not set.
  std::optional<bool> header = std::nullopt;
  std::optional<char> separator = std::nullopt;
  // The decimal mark, '.' or ','. If it is not set, each column's cells decide.
  std::optional<char> decimal = std::nullopt;
  // Each read of the data may skip this many bad examples.
  int64_t max_bad_lines = 0;
  // Takes what the user should hear of, such as skipped lines, from any thread. May be null.
  std::function<void(const std::string&)> note = nullptr;
  // A folder that keeps parsed examples for later epochs and runs. Empty for none.
  std::string cache = {};
  // Lets the files share their helper programs. May be null.
  std::shared_ptr<HelperPool> helpers = nullptr;
  // A strptime pattern for the columns of times. If empty, each column's cells decide.
  std::string time_format = {};
  // The side tables whose columns are added to each row, in order. Null for none.
  std::shared_ptr<const TableJoins> joins = nullptr;

  void Note(const std::string& text) const {
    if (note) note(text);
  }
};

enum class Purpose : uint8_t {
  // Every example is read. Its label is 0 if it has none, and its weight is 1.
  kPredicting,
  // Labels are required, and examples of weight 0 are left out.
  kEvaluating,
  // Also the schema's `negative_rate` applies, and a batch ends with its day.
  kTraining,
};

// One rank's part of each batch. The ranks take neighbouring examples, in order.
struct BatchShare {
  int rank = 0;
  int ranks = 1;

  // The part's bounds in a batch of that many. Lengths differ by one at most, and rank 0 has the
  // first example.
  int64_t Begin(int64_t examples) const { return (examples * rank + ranks - 1) / ranks; }
  int64_t End(int64_t examples) const { return BatchShare{rank + 1, ranks}.Begin(examples); }
};

struct ReadOptions {
  int64_t batch_size = 1024;
  Purpose purpose = Purpose::kEvaluating;
  DataPosition start = {};
  // Once this is true the data ends early, even while a pipe is silent.
  const std::atomic<bool>* stop = nullptr;
  Sampling sampling = {};
  FileOptions files = {};
  // Columns of the file, whose text goes to Batch::carried.
  std::vector<std::string> carried = {};
  // The latest day that the model has been trained on.
  std::optional<int64_t> latest_day = std::nullopt;
  // Every rank gets the same number of batches, with the same days and positions.
  BatchShare share = {};
  // What is read of a stream is kept for the next reader.
  bool peeks = false;
  // The caller cuts the records into cells itself, so they must not come packed.
  bool wants_cells = false;

  bool stopped() const { return stop != nullptr && *stop; }
};

}  // namespace hedgerow
