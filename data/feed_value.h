#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "data/feed.h"

namespace hedgerow {

// Collects a number, or arrays of numbers nested to one regular shape.
class NumberArray {
 public:
  explicit NumberArray(DataType dtype) : dtype_(dtype) {}

  void Open();
  void Close();
  // An integer's 64 bits, and its nearest float.
  void AddInteger(int64_t bits, float value);
  // The text of any other JSON number.
  void AddDecimal(std::string_view text);

  Shape shape() const { return Shape(extents_); }
  // The one that suits the type holds the elements.
  const std::vector<int64_t>& integers() const { return integers_; }
  const std::vector<float>& floats() const { return floats_; }

 private:
  void CountNumber();

  DataType dtype_;
  // kUnknown until the first array at that depth closes.
  std::vector<int64_t> extents_;
  // The elements so far of each open array.
  std::vector<int64_t> open_;
  std::vector<int64_t> integers_;
  std::vector<float> floats_;
};

// What a line of a feed gives for one variable. For sparse rows, `data` holds their values.
struct FeedValue {
  std::optional<NumberArray> data;
  std::optional<NumberArray> keys;
  std::optional<std::vector<NumberArray>> lod;
};

// Checks the value against the target's declaration, and copies it into the variable.
void AssignFeedValue(const FeedValue& value, const FeedTarget& target);

}  // namespace hedgerow
