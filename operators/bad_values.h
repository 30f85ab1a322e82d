#pragma once

#include <cstdint>
#include <string>

#include "framework/base/error.h"

// What operators say of values that they cannot take, on any device. Steps and indices are given
// from 0.
namespace hedgerow {

[[noreturn]] inline void ThrowDiverged(const std::string& name, bool nan, uint64_t step) {
  throw Error(StrCat(Quoted{name}, nan ? " is NaN" : " is infinite", " at step ", step + 1,
                     ": training has diverged; try a lower learning rate"));
}

[[noreturn]] inline void RefuseProbability(float label, int64_t index) {
  Refuse("the label ", label, ", the batch's number ", index + 1,
         ", is not from 0 to 1; `softmax_cross_entropy` takes classes");
}

[[noreturn]] inline void RefuseTarget(float label, int64_t index) {
  Refuse("the label ", label, ", the batch's number ", index + 1, ", is not a finite number");
}

[[noreturn]] inline void RefuseWeight(float weight, int64_t index) {
  Refuse("the weight ", weight, ", the batch's number ", index + 1,
         ", is not a finite number of 0 or more");
}

template <typename Label>
[[noreturn]] void RefuseClass(Label label, int64_t example, int64_t classes) {
  Refuse("the label ", label, " of the batch's example ", example + 1,
         " is not a class: Logits has ", classes, ", numbered from 0 to ", classes - 1);
}

// For a sum of dense and sparse inputs.
inline void RequireDenseRow(uint64_t key, int64_t height) {
  Require(key < static_cast<uint64_t>(height), "a sparse input has row ", static_cast<int64_t>(key),
          ", but the dense ones have only ", height, " rows");
}

}  // namespace hedgerow
