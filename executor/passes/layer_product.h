#pragma once

#include "executor/passes/rewrite.h"

namespace hedgerow {

// Whether it is a `matmul` that transposes its operands so.
inline bool IsMatmul(const OpDesc& op, bool transpose_x, bool transpose_y) {
  return op.type == "matmul" && op.attrs.Get<bool>("transpose_x") == transpose_x &&
         op.attrs.Get<bool>("transpose_y") == transpose_y;
}

// Whether it multiplies the rows of its first input by its second, as a layer does.
inline bool IsLayerProduct(const OpDesc& op) {
  return op.type == "fused_fc" || IsMatmul(op, false, false);
}

// Such a product as an operator with the ports of `keyed_fc`.
inline OpDesc WithGroups(const OpDesc& product, std::string type, std::string groups,
                         Attributes attrs = {}) {
  std::vector<std::string> inputs = product.inputs;
  inputs.insert(inputs.begin() + 2, std::move(groups));
  if (product.type == "fused_fc") attrs.Set("relu", product.attrs.Get<bool>("relu"));
  return StandIn(product, std::move(type), std::move(inputs), product.outputs, std::move(attrs));
}

}  // namespace hedgerow
