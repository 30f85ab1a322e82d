#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/registry/attribute.h"

namespace hedgerow {

// One declared attribute. It is required unless it has a default or is optional. Floats are always
// checked to be finite; ranges apply to each element of a list.
struct AttrSpec {
  std::string name;
  std::string comment;
  AttrType type;
  std::optional<AttrValue> default_value = std::nullopt;
  bool optional = false;
  struct Bound {
    double value;
    bool inclusive;
  };
  std::optional<Bound> lower = std::nullopt;
  std::optional<Bound> upper = std::nullopt;
  std::vector<std::string> choices = {};

  AttrSpec& SetDefault(const AttrValue& value);
  AttrSpec& Optional();
  AttrSpec& AtLeast(double bound);
  AttrSpec& AtMost(double bound);
  AttrSpec& GreaterThan(double bound);
  AttrSpec& LessThan(double bound);
  AttrSpec& OneOf(std::initializer_list<const char*> names);

  // The range or the choices in words, or "".
  std::string Constraint() const;
};

// What a registry entry declares of its settings. The manual's reference is printed from it.
class Schema {
 public:
  // Finish with the result before adding another attribute.
  template <typename T>
  AttrSpec& AddAttr(std::string_view name, std::string_view comment) {
    return Add(name, comment, TypeOf(AttrValue(std::in_place_type<StoredAs<T>>)));
  }
  void AddComment(std::string_view comment) { comment_ = comment; }

  const std::vector<AttrSpec>& attrs() const { return attrs_; }
  const std::string& comment() const { return comment_; }
  // Refuses a name that is not declared.
  const AttrSpec& attr(std::string_view name) const;

  // Refuses unknown, mistyped, out-of-range and missing attributes, and fills in the defaults.
  // An integer may stand for a float, and one value for a list.
  Attributes Resolve(const Attributes& given) const;

 private:
  AttrSpec& Add(std::string_view name, std::string_view comment, AttrType type);

  std::vector<AttrSpec> attrs_;
  std::string comment_;
};

}  // namespace hedgerow
