#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "framework/base/limits.h"

namespace hedgerow {

// An extent that is known only at run time.
inline constexpr int64_t kUnknown = -1;

// Whether two extents can turn out equal.
constexpr bool Compatible(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }

// The extents of a tensor. Every Shape is valid: one that would exceed the limits on rank or on
// elements cannot be built, so arithmetic on extents does not overflow.
class Shape {
 public:
  Shape() = default;  // a scalar
  Shape(std::initializer_list<int64_t> extents) : Shape(std::span(extents)) {}
  explicit Shape(std::span<const int64_t> extents);

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return extents_[static_cast<size_t>(axis)]; }
  int64_t back() const { return (*this)[rank_ - 1]; }
  std::span<const int64_t> dims() const { return {extents_.data(), static_cast<size_t>(rank_)}; }

  // The product of the extents on the axes [begin, end), or kUnknown.
  int64_t Product(int begin, int end) const;
  int64_t elements() const { return Product(0, rank_); }
  // The elements for each index of the first axis.
  int64_t RowElements() const { return Product(1, rank_); }

  Shape Slice(int begin, int end) const;
  Shape Append(int64_t extent) const;
  Shape Append(const Shape& more) const;
  Shape With(int axis, int64_t extent) const;

  // Resolves an axis that may count from the end, and refuses one out of range.
  int Axis(int64_t axis) const;

  bool operator==(const Shape&) const = default;

 private:
  std::array<int64_t, limits::kRank> extents_{};
  int rank_ = 0;
};

// Whether two shapes can turn out equal.
bool Compatible(const Shape& a, const Shape& b);

// What is known of two compatible shapes that must turn out equal.
Shape CommonShape(const Shape& a, const Shape& b);

// The shape that NumPy's broadcasting gives; refuses shapes that it would.
Shape BroadcastShapes(const Shape& a, const Shape& b);

void AppendTo(std::string& out, const Shape& shape);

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
