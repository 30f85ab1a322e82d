#pragma once

#include <string>

#include "framework/op/op_builders.h"
#include "framework/registry/component.h"

namespace hedgerow {

// Adds operators around the training of one variable. A variable's hooks apply in order.
class Hook {
 public:
  virtual ~Hook() = default;

  // Before any other operator of a step.
  virtual void BeforeStep(OpBuilder& /*builder*/, const std::string& /*variable*/) const {}

  // Returns the name of the gradient that the optimizer should use.
  virtual std::string OnGradient(OpBuilder& /*builder*/, const std::string& /*variable*/,
                                 const std::string& gradient) const {
    return gradient;
  }

  // `rows` names the sparse gradient whose rows alone were stepped, and is "" if all rows were.
  virtual void AfterUpdate(OpBuilder& /*builder*/, const std::string& /*variable*/,
                           const std::string& /*rows*/) const {}
};

ComponentRegistry<Hook>& Hooks();

}  // namespace hedgerow

#define HEDGEROW_REGISTER_HOOK(type, ...) \
  HEDGEROW_AT_LOAD(type, ::hedgerow::Hooks().Add<__VA_ARGS__>(type))
