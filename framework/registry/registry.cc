#include "framework/registry/registry.h"

#include <algorithm>
#include <utility>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

std::string& RegistrationErrors() {
  static std::string errors;
  return errors;
}

}  // namespace

bool RegisterSafely(const char* name, void (*registration)()) noexcept {
  try {
    registration();
  } catch (const std::exception& error) {
    std::string& errors = RegistrationErrors();
    errors += StrCat(errors.empty() ? "" : "\n", "registering ", Quoted{name}, ": ", error.what());
  }
  return true;
}

std::string TakeRegistrationErrors() { return std::exchange(RegistrationErrors(), {}); }

void NameIndex::Add(const std::string& name) {
  Require(Find(name) < 0, "the ", what_, " ", Quoted{name}, " is already registered");
  names_.push_back(name);
}

int NameIndex::Find(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  return found == names_.end() ? -1 : static_cast<int>(found - names_.begin());
}

int NameIndex::Get(std::string_view name) const {
  const int position = Find(name);
  if (position < 0) Refuse("unknown ", what_, " ", Quoted{name}, Suggest(name, SortedNames()));
  return position;
}

std::vector<std::string> NameIndex::SortedNames() const {
  std::vector<std::string> sorted = names_;
  std::ranges::sort(sorted);
  return sorted;
}

}  // namespace hedgerow
