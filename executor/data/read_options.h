#pragma once

#include <atomic>
#include <cstdint>

namespace hedgerow {

// A place in a list of files: after that many examples of the file with that number, from 0.
// Shuffled examples count from the start of that file, across the later ones, in the seed's order.
struct DataPosition {
  int64_t file = 0;
  int64_t examples = 0;
  uint64_t shuffle_seed = 0;

  bool operator==(const DataPosition&) const = default;
};

// Which examples are read, and in what order.
struct Sampling {
  // 0 keeps the files' order.
  int64_t shuffle_buffer = 0;
  // The share of each file that is held out, below 1. An example's number in its file alone decides
  // whether it belongs to that.
  double holdout = 0;
  // Reads the held-out examples in place of the others.
  bool only_held_out = false;
};

struct ReadOptions {
  int64_t batch_size = 1024;
  // If not, examples without a label get 0.
  bool label_required = true;
  DataPosition start = {};
  // Once this is true the data ends early, even while a pipe is silent.
  const std::atomic<bool>* stop = nullptr;
  Sampling sampling = {};

  bool stopped() const { return stop != nullptr && *stop; }
};

}  // namespace hedgerow
