#include "executor/program/program.h"

#include <algorithm>

#include "framework/optimizer.h"

namespace hedgerow {

std::string VarDesc::Context() const { return StrCat(location, ": variable ", Quoted{name}); }

bool Program::Trains() const {
  return train ||
         std::ranges::any_of(ops, [](const OpDesc& op) { return Optimizers().Has(op.type); });
}

}  // namespace hedgerow
