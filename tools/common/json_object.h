#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/feed.h"
#include "framework/base/text.h"

namespace hedgerow {

// Builds one line of JSON. Members keep their order, integers their digits, and floats their bits.
class JsonObject {
 public:
  // A value is a bool, a finite number, text, a JsonObject, or a vector or optional of values.
  template <typename Value>
  JsonObject& Add(std::string_view name, const Value& value) {
    if (!members_.empty()) members_ += ", ";
    Append(name);
    members_ += ": ";
    Append(value);
    return *this;
  }

  std::string Line() const { return StrCat("{", members_, "}\n"); }

 private:
  template <typename Value>
  void Append(const Value& value) {
    if constexpr (std::same_as<Value, bool>) {
      members_ += value ? "true" : "false";
    } else if constexpr (std::same_as<Value, JsonObject>) {
      members_ += StrCat("{", value.members_, "}");
    } else if constexpr (std::convertible_to<Value, std::string_view>) {
      AppendJsonString(members_, value);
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
    members_ += '[';
    for (const Value& value : values) {
      if (&value != values.data()) members_ += ", ";
      Append(value);
    }
    members_ += ']';
  }

  std::string members_;
};

}  // namespace hedgerow
