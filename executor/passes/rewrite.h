#pragma once

#include <string>
#include <utility>
#include <vector>

#include "framework/op_desc.h"

namespace hedgerow {

// An operator that does some or all of the work of `original`, and reports errors as that one.
inline OpDesc StandIn(const OpDesc& original, std::string type, std::vector<std::string> inputs,
                      std::vector<std::string> outputs, Attributes attrs = {}) {
  return {std::move(type),
          std::move(inputs),
          std::move(outputs),
          std::move(attrs),
          original.name,
          original.location,
          original.origin.empty() ? original.type : original.origin};
}

}  // namespace hedgerow
