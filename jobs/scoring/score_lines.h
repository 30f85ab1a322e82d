#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/batch.h"

namespace hedgerow {

// Formats scored batches as tab-separated lines: an example's carried cells, and then its row of
// each variable.
class ScoreLines {
 public:
  // With `marks_formulas`, a cell that a spreadsheet would run gets a ' in front.
  explicit ScoreLines(bool marks_formulas) : marks_formulas_(marks_formulas) {}

  std::string Format(const Batch& batch, std::span<const LoDTensor* const> values);
  // The first cell that has been marked, or "".
  const std::string& first_marked() const { return first_marked_; }

 private:
  // One thread's share of a batch.
  struct alignas(64) Part {
    std::string lines;
    std::string first_marked;
  };

  void AddCell(std::string_view cell, Part& part) const;

  bool marks_formulas_;
  std::vector<Part> parts_;
  std::string first_marked_;
};

}  // namespace hedgerow
