#include "framework/registry/attribute.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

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

// `value` as `type`, where that loses nothing.
std::optional<AttrValue> Convert(const AttrValue& value, AttrType type) {
  using Ints = std::vector<int64_t>;
  using Floats = std::vector<double>;
  using Strings = std::vector<std::string>;
  if (TypeOf(value) == type) return value;
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    if (type == AttrType::kFloat) return static_cast<double>(*integer);
    if (type == AttrType::kInts) return Ints{*integer};
    if (type == AttrType::kFloats) return Floats{static_cast<double>(*integer)};
  } else if (const auto* real = std::get_if<double>(&value)) {
    if (type == AttrType::kFloats) return Floats{*real};
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    if (type == AttrType::kStrings) return Strings{*text};
  } else if (const auto* integers = std::get_if<Ints>(&value)) {
    if (type == AttrType::kFloats) return Floats(integers->begin(), integers->end());
    // A program cannot say which kind of list an empty one is.
    if (type == AttrType::kStrings && integers->empty()) return Strings{};
  }
  return std::nullopt;
}

bool Allows(const AttrSpec& spec, double x) {
  const auto& [lower, upper] = std::pair(spec.lower, spec.upper);
  return (!lower || x > lower->value || (lower->inclusive && x == lower->value)) &&
         (!upper || x < upper->value || (upper->inclusive && x == upper->value));
}

void CheckValue(const AttrSpec& /*spec*/, bool /*flag*/) {}

template <typename Number>
void CheckValue(const AttrSpec& spec, Number number) {
  const auto x = static_cast<double>(number);
  Require(std::fabs(x) <= FLT_MAX, Quoted{spec.name}, " is ", number,
          ", which is not a finite FP32 number");
  if (!Allows(spec, x)) {
    Refuse(Quoted{spec.name}, " is ", number, ", but must be ", spec.Constraint());
  }
}

void CheckValue(const AttrSpec& spec, const std::string& text) {
  if (spec.choices.empty() || std::ranges::contains(spec.choices, text)) return;
  Refuse(Quoted{spec.name}, " cannot be ", Quoted{text}, Suggest(text, spec.choices));
}

template <typename T>
void CheckValue(const AttrSpec& spec, const std::vector<T>& list) {
  for (const T& element : list) CheckValue(spec, element);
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
    if (std::ranges::contains(names, attribute.name)) chosen.list_.push_back(attribute);
  }
  return chosen;
}

const AttrValue& Attributes::At(std::string_view name) const {
  const AttrValue* value = Find(name);
  if (value == nullptr) throw Error(StrCat("the attribute ", Quoted{name}, " is read but not set"));
  return *value;
}

AttrSpec& AttrSpec::SetDefault(const AttrValue& value) {
  default_value = Convert(value, type);
  if (!default_value) throw Error(StrCat("the default of ", Quoted{name}, " has the wrong type"));
  return *this;
}

AttrSpec& AttrSpec::Optional() {
  optional = true;
  return *this;
}

AttrSpec& AttrSpec::AtLeast(double bound) {
  lower = {bound, true};
  return *this;
}

AttrSpec& AttrSpec::AtMost(double bound) {
  upper = {bound, true};
  return *this;
}

AttrSpec& AttrSpec::GreaterThan(double bound) {
  lower = {bound, false};
  return *this;
}

AttrSpec& AttrSpec::LessThan(double bound) {
  upper = {bound, false};
  return *this;
}

AttrSpec& AttrSpec::OneOf(std::initializer_list<const char*> names) {
  choices.assign(names.begin(), names.end());
  return *this;
}

std::string AttrSpec::Constraint() const {
  if (!choices.empty()) return "one of " + Join(choices, ", ");
  std::vector<std::string> parts;
  if (lower) parts.push_back(StrCat(lower->inclusive ? "at least " : "above ", lower->value));
  if (upper) parts.push_back(StrCat(upper->inclusive ? "at most " : "below ", upper->value));
  return Join(parts, " and ");
}

AttrSpec& AttrMaker::Add(std::string_view name, std::string_view comment, AttrType type) {
  return attrs_.emplace_back(AttrSpec{std::string(name), std::string(comment), type});
}

const AttrSpec& AttrMaker::attr(std::string_view name) const {
  const auto found = std::ranges::find(attrs_, name, &AttrSpec::name);
  if (found == attrs_.end()) {
    Refuse("it has no attribute ", Quoted{name},
           attrs_.empty() ? ", nor any other" : Suggest(name, NamesOf(attrs_)));
  }
  return *found;
}

Attributes AttrMaker::Resolve(const Attributes& given) const {
  Attributes resolved;
  for (const auto& [name, value] : given.list()) {
    const AttrSpec& spec = attr(name);
    std::optional<AttrValue> converted = Convert(value, spec.type);
    if (!converted) {
      Refuse("the attribute ", Quoted{name}, " has the wrong type: it takes `", FieldOf(spec.type),
             "`, and is given `", FieldOf(TypeOf(value)), ": ", ToString(value), "`");
    }
    std::visit([&](const auto& held) { CheckValue(spec, held); }, *converted);
    resolved.Set(name, std::move(*converted));
  }
  for (const AttrSpec& spec : attrs_) {
    if (resolved.Find(spec.name) != nullptr) continue;
    if (spec.default_value) {
      resolved.Set(spec.name, *spec.default_value);
    } else {
      Require(spec.optional, "the attribute ", Quoted{spec.name}, " (`", FieldOf(spec.type),
              "`) is required");
    }
  }
  return resolved;
}

}  // namespace hedgerow
