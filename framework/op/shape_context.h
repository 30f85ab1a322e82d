#pragma once

#include <span>

#include "framework/tensor/var_meta.h"

namespace hedgerow {

// What InferShape works on. It is called while a program is compiled, when some extents are
// kUnknown, and again before the kernel in each step. It refuses inputs that do not fit, so that
// the kernel need not check them.
class ShapeContext {
 public:
  // Null stands for a skipped port.
  ShapeContext(std::span<const VarMeta* const> inputs, std::span<VarMeta* const> outputs)
      : inputs_(inputs), outputs_(outputs) {}

  size_t InputCount() const { return inputs_.size(); }
  size_t OutputCount() const { return outputs_.size(); }
  bool HasInput(size_t i) const { return i < inputs_.size() && inputs_[i] != nullptr; }
  const VarMeta& Input(size_t i) const { return *inputs_[i]; }
  const Shape& InputShape(size_t i) const { return inputs_[i]->shape; }

  // Does nothing for a skipped output. An extent that depends on the data may be left kUnknown;
  // the kernel then resizes the output.
  void SetOutput(size_t i, const VarMeta& meta) const {
    if (i < outputs_.size() && outputs_[i] != nullptr) *outputs_[i] = meta;
  }

  // Refuses input `i`, which messages call `port`, unless it can have the expected shape.
  void RequireShape(size_t i, const char* port, const Shape& expected) const;

 private:
  std::span<const VarMeta* const> inputs_;
  std::span<VarMeta* const> outputs_;
};

}  // namespace hedgerow
