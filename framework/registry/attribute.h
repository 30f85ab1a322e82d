#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace hedgerow {

// In the order of AttrValue's alternatives.
enum class AttrType : uint8_t { kInt, kFloat, kString, kBool, kInts, kFloats, kStrings };

using AttrValue = std::variant<int64_t, double, std::string, bool, std::vector<int64_t>,
                               std::vector<double>, std::vector<std::string>>;

// The alternative of AttrValue that holds a T.
template <typename T>
using StoredAs = std::conditional_t<
    std::is_floating_point_v<T>, double,
    std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t, T>>;

inline AttrType TypeOf(const AttrValue& value) { return static_cast<AttrType>(value.index()); }

// The field of a program's `attr` that holds this type: "i", "f", "ints"...
std::string_view FieldOf(AttrType type);
std::string ToString(const AttrValue& value);

struct Attribute {
  std::string name;
  AttrValue value;

  bool operator==(const Attribute&) const = default;
};

// The settings of an operator, initializer, optimizer or hook. A constructor gets them already
// checked against what Describe declares, and with the defaults filled in.
class Attributes {
 public:
  Attributes();
  Attributes(std::initializer_list<Attribute> list);
  // Out of line, which keeps the variant's code out of every operator's file.
  Attributes(const Attributes&);
  Attributes(Attributes&&) noexcept;
  Attributes& operator=(const Attributes&);
  Attributes& operator=(Attributes&&) noexcept;
  ~Attributes();

  template <typename T>
  T Get(std::string_view name) const {
    return static_cast<T>(std::get<StoredAs<T>>(At(name)));
  }

  template <typename T>
  std::optional<T> GetOptional(std::string_view name) const {
    if (Find(name) == nullptr) return std::nullopt;
    return Get<T>(name);
  }

  const AttrValue* Find(std::string_view name) const;
  void Set(const std::string& name, AttrValue value);
  // Those of the given names that are set.
  Attributes Only(std::initializer_list<std::string_view> names) const;

  const std::vector<Attribute>& list() const { return list_; }
  bool operator==(const Attributes& other) const;

 private:
  const AttrValue& At(std::string_view name) const;

  std::vector<Attribute> list_;
};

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

// Where an operator, initializer, optimizer or hook declares its attributes and documentation.
// `hedgerow ops` prints its reference from these.
class AttrMaker {
 public:
  // The result is valid until the next call.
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
