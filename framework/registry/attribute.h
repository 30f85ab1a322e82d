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

// The settings of an operator, initializer, optimizer or hook. By the time that a constructor
// sees them, they have been checked against its schema and hold its defaults.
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

}  // namespace hedgerow
