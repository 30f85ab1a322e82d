#include "framework/registry/attribute.h"

#include <algorithm>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

std::string Show(const std::string& text) { return StrCat(Quoted{text}); }
std::string Show(bool flag) { return flag ? "true" : "false"; }
std::string Show(int64_t number) { return StrCat(number); }
std::string Show(double number) { return StrCat(number); }

template <typename T>
std::string Show(const std::vector<T>& list) {
  constexpr size_t kMaxShown = 16;
  std::string out = "[";
  for (size_t i = 0; i < std::min(list.size(), kMaxShown); ++i) {
    out += StrCat(i > 0 ? ", " : "", Show(list[i]));
  }
  return out + (list.size() > kMaxShown ? ", ...]" : "]");
}

}  // namespace

std::string_view FieldOf(AttrType type) {
  constexpr std::string_view kFields[] = {"i", "f", "s", "b", "ints", "floats", "strings"};
  return kFields[static_cast<int>(type)];
}

std::string ToString(const AttrValue& value) {
  return std::visit([](const auto& held) { return Show(held); }, value);
}

Attributes::Attributes() = default;
Attributes::Attributes(std::initializer_list<Attribute> list) : list_(list) {}
Attributes::Attributes(const Attributes&) = default;
Attributes::Attributes(Attributes&&) noexcept = default;
Attributes& Attributes::operator=(const Attributes&) = default;
Attributes& Attributes::operator=(Attributes&&) noexcept = default;
Attributes::~Attributes() = default;

bool Attributes::operator==(const Attributes& other) const {
  return std::ranges::is_permutation(list_, other.list_);
}

const AttrValue* Attributes::Find(std::string_view name) const {
  const auto found = std::ranges::find(list_, name, &Attribute::name);
  return found == list_.end() ? nullptr : &found->value;
}

void Attributes::Set(const std::string& name, AttrValue value) {
  const auto found = std::ranges::find(list_, name, &Attribute::name);
  if (found == list_.end()) {
    list_.push_back({name, std::move(value)});
  } else {
    found->value = std::move(value);
  }
}

Attributes Attributes::Only(std::initializer_list<std::string_view> names) const {
  Attributes chosen;
  for (const Attribute& attribute : list_) {
    if (std::ranges::find(names, attribute.name) != names.end()) chosen.list_.push_back(attribute);
  }
  return chosen;
}

const AttrValue& Attributes::At(std::string_view name) const {
  const AttrValue* value = Find(name);
  if (value == nullptr) throw Error(StrCat("the attribute ", Quoted{name}, " is read but not set"));
  return *value;
}

}  // namespace hedgerow
