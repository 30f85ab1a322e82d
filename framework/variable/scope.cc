#include "framework/variable/scope.h"

#include <glog/logging.h>

#include "framework/base/error.h"

namespace hedgerow {

Variable& Scope::Add(const std::string& name, Variable variable) {
  const auto [position, added] = variables_.emplace(name, std::move(variable));
  CHECK(added) << name << " is already in the scope";
  return position->second;
}

Variable* Scope::Find(std::string_view name) {
  for (Scope* scope = this; scope != nullptr; scope = scope->parent_) {
    const auto found = scope->variables_.find(name);
    if (found != scope->variables_.end()) return &found->second;
  }
  return nullptr;
}

Variable& Scope::Get(std::string_view name) {
  Variable* variable = Find(name);
  Require(variable != nullptr, "there is no variable ", Quoted{name});
  return *variable;
}

}  // namespace hedgerow
