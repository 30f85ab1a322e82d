#pragma once

#include <cstdint>
#include <string>

#include "framework/base/error.h"

// Errors that the CPU's and the GPU's kernels raise in the same words. Steps count from 0.
namespace hedgerow {

[[noreturn]] inline void ThrowDiverged(const std::string& name, bool nan, uint64_t step) {
  throw Error(StrCat(Quoted{name}, nan ? " is NaN" : " is infinite", " at step ", step + 1,
                     ": training has diverged; try a lower learning rate"));
}

// For a sum of dense and sparse inputs.
inline void RequireDenseRow(uint64_t key, int64_t height) {
  Require(key < static_cast<uint64_t>(height), "a sparse input has row ", static_cast<int64_t>(key),
          ", but the dense ones have only ", height, " rows");
}

}  // namespace hedgerow
