#pragma once

#include <cstdint>

#include "framework/base/error.h"

namespace hedgerow {

// For a sum of dense and sparse inputs.
inline void RequireDenseRow(uint64_t key, int64_t height) {
  Require(key < static_cast<uint64_t>(height), "a sparse input has row ", static_cast<int64_t>(key),
          ", but the dense ones have only ", height, " rows");
}

}  // namespace hedgerow
