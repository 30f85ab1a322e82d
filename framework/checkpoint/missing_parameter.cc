#include "framework/checkpoint/missing_parameter.h"

#include <algorithm>

#include "framework/base/error.h"

namespace hedgerow {

MissingParameter ParseMissingParameter(std::string_view name) {
  if (name == "rand") return MissingParameter::kRand;
  if (name == "zero") return MissingParameter::kZero;
  Require(name == "fail", Quoted{name}, " is none of fail, rand and zero");
  return MissingParameter::kFail;
}

void RequireMayBeMissing(const Variable& variable, MissingParameter strategy,
                         std::string_view lack) {
  const bool is_static = variable.is_parameter() ? variable.parameter().is_static()
                                                 : variable.table().options().is_static;
  Require(!is_static, lack, "; it is static, so it must be loaded");
  Require(strategy != MissingParameter::kFail, lack,
          "; --load_missing_parameter_strategy=rand or =zero starts it afresh");
}

void FillMissing(Variable& variable, MissingParameter strategy) {
  if (strategy != MissingParameter::kZero || !variable.is_parameter()) return;
  std::fill_n(variable.tensor().data(), variable.tensor().size(), 0.0F);
}

}  // namespace hedgerow
