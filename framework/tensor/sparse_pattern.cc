#include "framework/tensor/sparse_pattern.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

const char* LineName(SparseFormat format) {
  return format == SparseFormat::kCsr ? "row" : "column";
}

SparseFormat OtherThan(SparseFormat format) {
  return format == SparseFormat::kCsr ? SparseFormat::kCsc : SparseFormat::kCsr;
}

// Asks `holds` about each place of the row-major tensor, in order.
template <typename Predicate>
SparsePattern PatternWhere(SparseFormat format, const Shape& shape, const Predicate& holds) {
  RequireSparseShape(shape);
  const int64_t width = shape.RowElements();
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> indices;
  for (int64_t row = 0; row < shape[0]; ++row) {
    for (int64_t column = 0; column < width; ++column) {
      if (holds(row * width + column)) indices.push_back(static_cast<int32_t>(column));
    }
    offsets.push_back(static_cast<int32_t>(indices.size()));
  }
  SparsePattern by_row(SparseFormat::kCsr, shape, std::move(offsets), std::move(indices));
  if (format == SparseFormat::kCsr) return by_row;
  std::vector<int32_t> origins;
  return by_row.InFormat(format, origins);
}

}  // namespace

void RequireSparseShape(const Shape& shape) {
  Require(shape.rank() >= 2 && shape.elements() > 0, "its shape is ", shape,
          ", but a sparse parameter needs two or more axes, each with an extent above 0");
}

int64_t LineCount(SparseFormat format, const Shape& shape) {
  return format == SparseFormat::kCsr ? shape[0] : shape.RowElements();
}

SparsePattern::SparsePattern(SparseFormat format, const Shape& shape, std::vector<int32_t> offsets,
                             std::vector<int32_t> indices, std::span<float> values)
    : format_(format), shape_(shape), offsets_(std::move(offsets)), indices_(std::move(indices)) {
  RequireSparseShape(shape_);
  Require(values.empty() || values.size() == indices_.size(), "it has ", values.size(),
          " values for ", entries(), " indices");
  CheckOffsets();
  for (int64_t line = 0; line < lines(); ++line) SortAndCheckLine(line, values);
}

void SparsePattern::CheckOffsets() const {
  Require(lines() == LineCount(format_, shape_), "it has ", offsets_.size(), " offsets, but ",
          format_, " of shape ", shape_, " needs ", LineCount(format_, shape_) + 1);
  Require(offsets_.front() == 0, "its ", format_, " offsets start at ", offsets_.front(),
          " and not at 0");
  for (int64_t line = 0; line < lines(); ++line) {
    Require(offsets_[line] <= offsets_[line + 1], "its ", format_, " offsets fall from ",
            offsets_[line], " to ", offsets_[line + 1], " at ", LineName(format_), " ", line);
  }
  Require(offsets_.back() == entries(), "its ", format_, " offsets end at ", offsets_.back(),
          ", but it has ", entries(), " entries");
}

void SparsePattern::SortAndCheckLine(int64_t line, std::span<float> values) {
  const int32_t first = offsets_[line];
  const std::span<int32_t> indices = std::span(indices_).subspan(first, offsets_[line + 1] - first);
  if (indices.empty()) return;
  if (!std::ranges::is_sorted(indices)) {
    std::vector<std::pair<int32_t, float>> pairs(indices.size());
    for (size_t i = 0; i < pairs.size(); ++i) {
      pairs[i] = {indices[i], values.empty() ? 0 : values[first + i]};
    }
    std::ranges::sort(pairs, {}, &std::pair<int32_t, float>::first);
    for (size_t i = 0; i < pairs.size(); ++i) {
      indices[i] = pairs[i].first;
      if (!values.empty()) values[first + i] = pairs[i].second;
    }
  }
  const char* across = LineName(OtherThan(format_));
  const int64_t extent = LineCount(OtherThan(format_), shape_);
  for (const int32_t index : {indices.front(), indices.back()}) {
    Require(index >= 0 && index < extent, LineName(format_), " ", line, " has ", across, " ", index,
            ", but the ", across, "s are 0 to ", extent - 1);
  }
  if (const auto repeated = std::ranges::adjacent_find(indices); repeated != indices.end()) {
    Refuse(LineName(format_), " ", line, " has ", across, " ", *repeated, " twice");
  }
}

SparsePattern SparsePattern::OfNonzeros(SparseFormat format, const Shape& shape,
                                        const float* dense) {
  return PatternWhere(format, shape, [&](int64_t place) { return dense[place] != 0; });
}

SparsePattern SparsePattern::Random(SparseFormat format, const Shape& shape, int64_t entries,
                                    math::RandomStream random) {
  // Selection sampling: each element is taken with the chance wanted / left.
  const int64_t size = shape.elements();
  int64_t wanted = entries;
  return PatternWhere(format, shape, [&](int64_t place) {
    const auto left = static_cast<double>(size - place);
    const bool taken = static_cast<int64_t>(random.Fraction(place) * left) < wanted;
    wanted -= taken ? 1 : 0;
    return taken;
  });
}

SparsePattern SparsePattern::InFormat(SparseFormat format, std::vector<int32_t>& origins) const {
  origins.resize(indices_.size());
  if (format == format_) {
    std::iota(origins.begin(), origins.end(), 0);
    return *this;
  }
  std::vector<int32_t> offsets(LineCount(format, shape_) + 1);
  for (const int32_t index : indices_) ++offsets[index + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<int32_t> next = offsets;
  std::vector<int32_t> indices(indices_.size());
  for (int32_t line = 0; line < lines(); ++line) {
    for (int32_t entry = offsets_[line]; entry < offsets_[line + 1]; ++entry) {
      const int32_t place = next[indices_[entry]]++;
      indices[place] = line;
      origins[place] = entry;
    }
  }
  return {format, shape_, std::move(offsets), std::move(indices)};
}

cpu::SparseRows SparsePattern::Rows(bool transposed) const {
  std::vector<int32_t> places;
  SparsePattern lines = InFormat(transposed ? SparseFormat::kCsc : SparseFormat::kCsr, places);
  return {transposed ? height() : width(), std::move(lines.offsets_), std::move(lines.indices_),
          std::move(places)};
}

void SparsePattern::Gather(const float* dense, float* values) const {
  ForEachEntry([&](int64_t entry, int64_t place) { values[entry] = dense[place]; });
}

void SparsePattern::Scatter(const float* values, float* dense, float rest) const {
  std::fill_n(dense, shape_.elements(), rest);
  ForEachEntry([&](int64_t entry, int64_t place) { dense[place] = values[entry]; });
}

}  // namespace hedgerow
