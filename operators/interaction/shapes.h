#pragma once

#include <vector>

#include "framework/operator.h"
#include "kernels/math/pairs.h"

// What the interactions' kernels on every place read from the shape of X.
namespace hedgerow {

inline math::Vectors VectorsOf(const LoDTensor& x) {
  return {x.data(), x.shape()[0], x.shape()[1], x.shape()[2]};
}

// The fields of each example, for X of ffm_interaction. Refuses examples that differ in them.
inline int64_t FieldsOf(const VarMeta& x) {
  if (x.shape.rank() == 3) return x.shape[1];
  const LodLevel& examples = x.lod[0];
  if (examples.fixed_length != kUnknown || !examples.offsets) return examples.fixed_length;
  const std::vector<int64_t>& offsets = *examples.offsets;
  const int64_t fields = offsets.size() > 1 ? offsets[1] : 0;
  for (size_t i = 1; i < offsets.size(); ++i) {
    Require(offsets[i] - offsets[i - 1] == fields, "X has examples of ", fields, " and of ",
            offsets[i] - offsets[i - 1], " fields, but all must have the same");
  }
  return fields;
}

}  // namespace hedgerow
