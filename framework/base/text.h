#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Helpers for building messages. To make a type printable, overload AppendTo in its namespace.
namespace hedgerow {

void AppendTo(std::string& out, std::string_view text);
// The shortest digits that read back as the same value.
void AppendTo(std::string& out, double value);
void AppendTo(std::string& out, float value);

template <std::integral T>
void AppendTo(std::string& out, T value) {
  out += std::to_string(value);
}

// Users' text in a message: quoted, cut if long, and with control bytes escaped.
struct Quoted {
  std::string_view text;
};
void AppendTo(std::string& out, Quoted quoted);

template <typename... Parts>
std::string StrCat(const Parts&... parts) {
  std::string out;
  (AppendTo(out, parts), ...);
  return out;
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string> Split(std::string_view text, char separator);
std::string_view Trim(std::string_view text);

// The end of a message about a misspelt name: "; did you mean 'x'?", or the known names if they
// are few and none is near.
std::string Suggest(std::string_view name, const std::vector<std::string>& known);

// The `name` member of each element.
template <typename Named>
std::vector<std::string> NamesOf(const std::vector<Named>& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const Named& element : list) names.push_back(element.name);
  return names;
}

}  // namespace hedgerow
