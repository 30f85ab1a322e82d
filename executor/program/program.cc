#include "executor/program/program.h"

#include <algorithm>

#include "framework/update/optimizer.h"

namespace hedgerow {

std::string VarDesc::Context() const { return StrCat(location, ": variable ", Quoted{name}); }

std::vector<std::string> DataDesc::Variables() const {
  std::vector<std::string> names = {label, dense, sparse, values, weight};
  for (const GroupDesc& group : groups)
    names.insert(names.end(), {group.dense, group.sparse, group.values});
  std::erase(names, "");
  return names;
}

bool Program::Trains() const {
  return train ||
         std::ranges::any_of(ops, [](const OpDesc& op) { return Optimizers().Has(op.type); });
}

}  // namespace hedgerow
