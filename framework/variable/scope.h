#pragma once

#include <map>
#include <string>
#include <string_view>

#include "framework/variable/variable.h"

namespace hedgerow {

// Variables by name. A model's parameters and tables live in one scope; whatever runs the model
// keeps its temporaries in a child. Names are looked up when a plan is bound, never in a step.
class Scope {
 public:
  using Variables = std::map<std::string, Variable, std::less<>>;

  // `parent` must outlive this scope.
  explicit Scope(Scope* parent = nullptr) : parent_(parent) {}

  // The name must be new to this scope. The variable never moves.
  Variable& Add(const std::string& name, Variable variable);

  // Looks here and then in the ancestors. Find gives null for an unknown name; Get refuses it.
  Variable* Find(std::string_view name);
  Variable& Get(std::string_view name);

  // This scope's own, in order of name.
  const Variables& variables() const { return variables_; }
  Variables& variables() { return variables_; }

 private:
  Scope* parent_;
  Variables variables_;
};

}  // namespace hedgerow
