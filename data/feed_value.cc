#include "data/feed_value.h"

#include <algorithm>
#include <charconv>

#include "data/cells.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

constexpr std::string_view kRagged = "the arrays mix numbers with arrays, or differ in depth";

// Flat data takes the declared shape, if that leaves no choice.
Shape FitShape(const Shape& given, const Shape& declared) {
  if (Compatible(given, declared)) return given;
  const auto unknown = std::ranges::find(declared.dims(), kUnknown);
  if (given.rank() <= 1 && std::ranges::count(declared.dims(), kUnknown) <= 1) {
    if (declared.elements() == given.elements()) return declared;
    if (unknown != declared.dims().end()) {
      const auto axis = static_cast<int>(unknown - declared.dims().begin());
      const int64_t others = declared.With(axis, 1).elements();
      if (others > 0 && given.elements() % others == 0) {
        return declared.With(axis, given.elements() / others);
      }
    }
  }
  Refuse("data of shape ", given, " does not fit the shape ", declared);
}

Lod MakeLod(const std::vector<NumberArray>& levels, const Lod& declared, const Shape& shape) {
  Lod lod;
  if (levels.empty()) return lod;
  Require(declared.depth() == 0 || declared.depth() == std::ssize(levels), "the LoD has depth ",
          levels.size(), ", but the variable is declared with lod_level ", declared.depth());
  Require(shape.rank() > 0, "a scalar cannot have a LoD");
  for (const NumberArray& level : levels) {
    Require(level.shape().rank() == 1, "each level of the LoD must be a flat array of offsets");
    lod.Push(
        {.offsets = std::make_shared<std::vector<int64_t>>(level.integers()),
         .fixed_length = declared.depth() > 0 ? declared[lod.depth()].fixed_length : kUnknown});
  }
  lod.Check(shape[0]);
  return lod;
}

void AssignTensor(const FeedValue& value, const VarMeta& declared, LoDTensor& tensor) {
  if (!value.data) Refuse("the object has no \"data\"");
  const Shape shape = FitShape(value.data->shape(), declared.shape);
  tensor.meta().lod = value.lod ? MakeLod(*value.lod, declared.lod, shape) : Lod();
  tensor.meta().dtype = declared.dtype;
  tensor.Resize(shape);
  if (declared.dtype == DataType::kFp32) {
    std::ranges::copy(value.data->floats(), tensor.data());
  } else {
    std::ranges::copy(value.data->integers(), tensor.data<int64_t>());
  }
}

void AssignRows(const FeedValue& value, SelectedRows& rows) {
  if (!value.keys || !value.data) {
    Refuse(R"(sparse rows are given as {"keys": [...], "values": [[...], ...]})");
  }
  Require(value.keys->shape().rank() <= 1, "\"keys\" must be a flat array");
  const std::vector<uint64_t> keys(value.keys->integers().begin(), value.keys->integers().end());
  FitShape(value.data->shape(), {std::ssize(keys), rows.width()});
  rows.Merge(keys, value.data->floats().data());
}

}  // namespace

void NumberArray::Open() {
  if (!open_.empty()) ++open_.back();
  open_.push_back(0);
  if (open_.size() <= extents_.size()) return;
  Require(integers_.empty() && floats_.empty(), kRagged);
  extents_.push_back(kUnknown);
}

void NumberArray::Close() {
  int64_t& extent = extents_[open_.size() - 1];
  Require(Compatible(extent, open_.back()), "an array of length ", open_.back(),
          " follows one of length ", extent, "; give ragged data flat, with a \"lod\"");
  extent = open_.back();
  open_.pop_back();
}

void NumberArray::CountNumber() {
  Require(open_.size() == extents_.size(), kRagged);
  if (!open_.empty()) ++open_.back();
}

void NumberArray::AddInteger(int64_t bits, float value) {
  CountNumber();
  if (dtype_ == DataType::kFp32) {
    floats_.push_back(value);
  } else {
    integers_.push_back(bits);
  }
}

void NumberArray::AddDecimal(std::string_view text) {
  Require(dtype_ == DataType::kFp32, Quoted{text}, " is not an integer of 64 bits");
  CountNumber();
  // Straight to a float where it can be, as rounding twice may miss the nearest one.
  float value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) {
    const std::optional<float> tiny = ParseNumber(text);
    if (!tiny) Refuse(Quoted{text}, " is out of the range of FP32");
    value = *tiny;
  }
  floats_.push_back(value);
}

void AssignFeedValue(const FeedValue& value, const FeedTarget& target) {
  if (target.declared.kind == VarKind::kTensor) {
    AssignTensor(value, target.declared, target.variable->tensor());
  } else {
    AssignRows(value, target.variable->rows());
  }
}

}  // namespace hedgerow
