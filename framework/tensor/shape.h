#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "framework/base/limits.h"

namespace hedgerow {

// An extent that is known only at run time.
inline constexpr int64_t kUnknown = -1;

// Whether two extents can turn out equal.
constexpr bool Compatible(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }

// The extents of a tensor. Every Shape is valid: one that would pass the limits on rank or on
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

}  // namespace hedgerow
