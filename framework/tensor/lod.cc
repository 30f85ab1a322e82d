#include "framework/tensor/lod.h"

#include "framework/base/error.h"

namespace hedgerow {

void Lod::Push(LodLevel level) {
  Require(depth_ < limits::kLodLevels, "the LoD is past the limit of ", limits::kLodLevels,
          " levels");
  levels_[static_cast<size_t>(depth_++)] = std::move(level);
}

Lod Lod::Outer(int depth) const {
  Lod outer;
  for (int level = 0; level < depth; ++level) outer.Push((*this)[level]);
  return outer;
}

void Lod::Check(int64_t rows) const {
  for (int level = depth_ - 1; level >= 0; --level) {
    const std::vector<int64_t>& offsets = *(*this)[level].offsets;
    const int64_t fixed_length = (*this)[level].fixed_length;
    Require(!offsets.empty(), "LoD level ", level, " is empty; its offsets must start with 0");
    Require(offsets[0] == 0, "LoD level ", level, " starts at ", offsets[0], " and not at 0");
    for (size_t i = 1; i < offsets.size(); ++i) {
      Require(offsets[i] >= offsets[i - 1], "LoD level ", level, " falls from ", offsets[i - 1],
              " to ", offsets[i]);
      const int64_t length = offsets[i] - offsets[i - 1];
      Require(Compatible(length, fixed_length), "LoD level ", level, " has a sequence of length ",
              length, " where each must have length ", fixed_length);
    }
    const bool last = level == depth_ - 1;
    const int64_t entries = last ? rows : (*this)[level + 1].sequences();
    Require(offsets.back() == entries, "LoD level ", level, " ends at ", offsets.back(), ", but ",
            last ? "the data has " : "the next level has ", entries, last ? " rows" : " sequences");
  }
}

std::span<const int64_t> Lod::RowOffsets(int level, std::vector<int64_t>& scratch) const {
  const std::vector<int64_t>& offsets = *(*this)[level].offsets;
  if (level == depth_ - 1) return offsets;
  scratch = offsets;
  for (int inner = level + 1; inner < depth_; ++inner) {
    const std::vector<int64_t>& next = *(*this)[inner].offsets;
    for (int64_t& offset : scratch) offset = next[static_cast<size_t>(offset)];
  }
  return scratch;
}

}  // namespace hedgerow
