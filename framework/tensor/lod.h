#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "framework/tensor/shape.h"

namespace hedgerow {

// One level of sequences. Sequence i holds the entries [offsets[i], offsets[i + 1]) of the next
// level, or those rows of the tensor if this level is the last.
struct LodLevel {
  // Null while a program is compiled.
  std::shared_ptr<const std::vector<int64_t>> offsets;
  // Set where all sequences have one length, as every example has the same number of fields.
  int64_t fixed_length = kUnknown;

  int64_t sequences() const { return offsets ? std::ssize(*offsets) - 1 : kUnknown; }
};

// Levels of detail: how the rows of a tensor group into nested sequences, outermost first.
// Copies share their offsets.
class Lod {
 public:
  int depth() const { return depth_; }
  const LodLevel& operator[](int level) const { return levels_[static_cast<size_t>(level)]; }

  // Adds an innermost level.
  void Push(LodLevel level);
  // The first `depth` levels.
  Lod Outer(int depth) const;

  // Refuses offsets that do not start at 0, fall, or do not end where their data does.
  void Check(int64_t rows) const;

  // The rows at which the sequences of `level` start, and the end of the last one. The result may
  // point into `scratch`.
  std::span<const int64_t> RowOffsets(int level, std::vector<int64_t>& scratch) const;

 private:
  std::array<LodLevel, limits::kLodLevels> levels_;
  int depth_ = 0;
};

}  // namespace hedgerow
