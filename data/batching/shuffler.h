#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/record_chunk.h"
#include "kernels/math/random.h"

namespace hedgerow {

// Holds up to `capacity` records and gives them out at random. If all fit, every order is equally
// likely. The order depends only on the capacity, the seed and the number of records, so a run is
// resumed by adding all records again and dropping the first `skipped` that come out.
class Shuffler {
 public:
  Shuffler(int64_t capacity, uint64_t seed, int64_t skipped)
      : capacity_(capacity), random_(seed), skipped_(skipped) {}

  // Once the buffer is full, this moves one record of it to `out`.
  void Add(std::string_view record, const RecordTag& tag,
           const std::shared_ptr<const RecordParser>& parser, RecordChunk& out);
  // After the last Add: moves one record to `out`, or says that none is left.
  bool Drain(RecordChunk& out);

  // The records that have come out, with those dropped.
  int64_t drawn() const { return drawn_; }
  int64_t held() const { return std::ssize(buffer_); }

 private:
  struct Held {
    std::string bytes;
    RecordTag tag;
    std::shared_ptr<const RecordParser> parser;
  };

  // Returns the place that the record leaves free.
  Held& Draw(RecordChunk& out);

  int64_t capacity_;
  math::RandomStream random_;
  int64_t skipped_;
  int64_t drawn_ = 0;
  std::vector<Held> buffer_;
};

}  // namespace hedgerow
