#pragma once

#include <atomic>
#include <cstdint>

namespace hedgerow {

// A place in a list of files: after that many examples of the file with that number, from 0.
struct DataPosition {
  int64_t file = 0;
  int64_t examples = 0;

  bool operator==(const DataPosition&) const = default;
};

struct ReadOptions {
  int64_t batch_size = 1024;
  // If not, examples without a label get 0.
  bool label_required = true;
  DataPosition start = {};
  // Once this is true the data ends early, even while a pipe is silent.
  const std::atomic<bool>* stop = nullptr;

  bool stopped() const { return stop != nullptr && *stop; }
};

}  // namespace hedgerow
