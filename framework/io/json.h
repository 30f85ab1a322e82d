#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framework/base/text.h"

namespace hedgerow {

// A view of numbers in row-major order, to be written as nested arrays. Without extents it is one
// number.
template <typename Number>
struct JsonTensor {
  std::span<const int64_t> extents;
  const Number* numbers;
};

// Builds one line of JSON. Members keep their order, integers their digits, and floats their bits.
// A float that is not finite becomes null, and bytes that are not UTF-8 become U+FFFD.
class JsonObject {
 public:
  // A value is a bool, a number, text, a JsonObject, a JsonTensor, or a vector or optional of
  // values.
  template <typename Value>
  JsonObject& Add(std::string_view name, const Value& value) {
    if (!members_.empty()) members_ += ", ";
    AppendString(name);
    members_ += ": ";
    Append(value);
    return *this;
  }

  std::string Text() const { return StrCat("{", members_, "}"); }
  std::string Line() const { return StrCat("{", members_, "}\n"); }

 private:
  void AppendString(std::string_view text);

  template <typename Value>
  void Append(const Value& value) {
    if constexpr (std::same_as<Value, bool>) {
      members_ += value ? "true" : "false";
    } else if constexpr (std::same_as<Value, JsonObject>) {
      members_.append("{").append(value.members_).append("}");
    } else if constexpr (std::convertible_to<Value, std::string_view>) {
      AppendString(value);
    } else if constexpr (std::floating_point<Value>) {
      if (std::isfinite(value)) return AppendTo(members_, value);
      members_ += "null";
    } else {
      AppendTo(members_, value);
    }
  }

  template <typename Value>
  void Append(const std::optional<Value>& value) {
    if (value) return Append(*value);
    members_ += "null";
  }

  template <typename Value>
  void Append(const std::vector<Value>& values) {
    AppendArray(std::ssize(values), [&](int64_t i) { Append(values[i]); });
  }

  template <typename Number>
  void Append(const JsonTensor<Number>& tensor) {
    if (tensor.extents.empty()) return Append(*tensor.numbers);
    const std::span<const int64_t> inner = tensor.extents.subspan(1);
    int64_t stride = 1;
    for (const int64_t extent : inner) stride *= extent;
    AppendArray(tensor.extents[0],
                [&](int64_t i) { Append(JsonTensor<Number>{inner, tensor.numbers + i * stride}); });
  }

  void AppendArray(int64_t size, const auto& append_element) {
    members_ += '[';
    for (int64_t i = 0; i < size; ++i) {
      if (i > 0) members_ += ", ";
      append_element(i);
    }
    members_ += ']';
  }

  std::string members_;
};

}  // namespace hedgerow
