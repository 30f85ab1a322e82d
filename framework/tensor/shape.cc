#include "framework/tensor/shape.h"

#include <algorithm>

#include "framework/base/memory.h"

namespace hedgerow {
namespace {

std::string Bracketed(std::span<const int64_t> extents) {
  std::string out = "[";
  for (const int64_t extent : extents) out += StrCat(out.size() > 1 ? ", " : "", extent);
  return out + "]";
}

}  // namespace

Shape::Shape(std::span<const int64_t> extents) : rank_(static_cast<int>(extents.size())) {
  Require(extents.size() <= limits::kRank, "a shape of ", extents.size(),
          " dimensions is past the limit of ", limits::kRank);
  int64_t bound = 1;
  for (const int64_t extent : extents) {
    if (extent < kUnknown) {
      Refuse("shape ", Bracketed(extents), " has the negative extent ", extent);
    }
    if (__builtin_mul_overflow(bound, std::max<int64_t>(extent, 1), &bound) ||
        bound > limits::kTensorElements) {
      throw TooLarge(StrCat("shape ", Bracketed(extents), " is too large: the limit is ",
                            limits::kTensorElements, " elements a tensor"));
    }
  }
  std::ranges::copy(extents, extents_.begin());
}

int64_t Shape::Product(int begin, int end) const {
  int64_t product = 1;
  for (int axis = begin; axis < end; ++axis) {
    if ((*this)[axis] == kUnknown) return kUnknown;
    product *= (*this)[axis];
  }
  return product;
}

Shape Shape::Slice(int begin, int end) const {
  return Shape(dims().subspan(static_cast<size_t>(begin), static_cast<size_t>(end - begin)));
}

Shape Shape::Append(int64_t extent) const { return Append(Shape{extent}); }

Shape Shape::Append(const Shape& more) const {
  std::array<int64_t, size_t{2} * limits::kRank> joined{};
  std::ranges::copy(more.dims(), std::ranges::copy(dims(), joined.begin()).out);
  return Shape(std::span(joined).first(dims().size() + more.dims().size()));
}

Shape Shape::With(int axis, int64_t extent) const {
  auto changed = extents_;
  changed[static_cast<size_t>(axis)] = extent;
  return Shape(std::span(changed).first(dims().size()));
}

int Shape::Axis(int64_t axis) const {
  Require(axis >= -rank_ && axis < rank_, "axis ", axis, " is out of range for shape ", *this);
  return static_cast<int>(axis < 0 ? axis + rank_ : axis);
}

bool Compatible(const Shape& a, const Shape& b) {
  return std::ranges::equal(a.dims(), b.dims(),
                            [](int64_t x, int64_t y) { return Compatible(x, y); });
}

Shape CommonShape(const Shape& a, const Shape& b) {
  Shape common = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] == kUnknown) common = common.With(axis, b[axis]);
  }
  return common;
}

Shape BroadcastShapes(const Shape& a, const Shape& b) {
  if (a == b) return a;
  const int rank = std::max(a.rank(), b.rank());
  Shape out;
  for (int from_end = rank; from_end > 0; --from_end) {
    const int64_t x = from_end <= a.rank() ? a[a.rank() - from_end] : 1;
    const int64_t y = from_end <= b.rank() ? b[b.rank() - from_end] : 1;
    Require(x == 1 || y == 1 || Compatible(x, y), "shapes ", a, " and ", b,
            " do not broadcast together");
    out = out.Append(x == 1 || (x == kUnknown && y != 1) ? y : x);
  }
  return out;
}

void AppendTo(std::string& out, const Shape& shape) { out += Bracketed(shape.dims()); }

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
