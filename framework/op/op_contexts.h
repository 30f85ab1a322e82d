#pragma once

#include <span>
#include <string>

#include "framework/base/error.h"
#include "framework/registry/op_desc.h"
#include "framework/tensor/var_meta.h"
#include "framework/variable/variable.h"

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
  void RequireShape(size_t i, const char* port, const Shape& expected) const {
    Require(Compatible(InputShape(i), expected), port, " has shape ", InputShape(i),
            ", but must have shape ", expected);
  }

 private:
  std::span<const VarMeta* const> inputs_;
  std::span<VarMeta* const> outputs_;
};

class Exchange;

// What a kernel works on. Dense outputs already have the shape and the memory that InferShape
// gave them, and hold arbitrary bytes.
class KernelContext {
 public:
  // Null stands for a skipped port.
  KernelContext(const OpDesc& op, std::span<Variable* const> inputs,
                std::span<Variable* const> outputs, const RunState& run, bool read_only,
                Exchange* exchange = nullptr)
      : op_(&op),
        inputs_(inputs),
        outputs_(outputs),
        run_(&run),
        read_only_(read_only),
        exchange_(exchange) {}

  size_t InputCount() const { return inputs_.size(); }
  size_t OutputCount() const { return outputs_.size(); }
  bool HasInput(size_t i) const { return i < inputs_.size() && inputs_[i] != nullptr; }
  bool HasOutput(size_t i) const { return i < outputs_.size() && outputs_[i] != nullptr; }
  const std::string& InputName(size_t i) const { return op_->inputs[i]; }
  const std::string& OutputName(size_t i) const { return op_->outputs[i]; }

  const LoDTensor& Input(size_t i) const { return inputs_[i]->tensor(); }
  LoDTensor& Output(size_t i) const { return outputs_[i]->tensor(); }
  // The FP32 elements, or null for a skipped port.
  const float* InputData(size_t i) const { return HasInput(i) ? Input(i).data() : nullptr; }
  float* OutputData(size_t i) const { return HasOutput(i) ? Output(i).data() : nullptr; }

  // For tables, sparse gradients and parameters.
  const Variable& InputVar(size_t i) const { return *inputs_[i]; }
  Variable& OutputVar(size_t i) const { return *outputs_[i]; }
  // An input that the maker declares as Changed.
  Variable& ChangedVar(size_t i) const { return *inputs_[i]; }

  const RunState& run() const { return *run_; }
  // True when scoring, where a kernel must leave every table and parameter as it is.
  bool read_only() const { return read_only_; }
  // Null unless several ranks share each batch.
  Exchange* exchange() const { return exchange_; }

 private:
  const OpDesc* op_;
  std::span<Variable* const> inputs_;
  std::span<Variable* const> outputs_;
  const RunState* run_;
  bool read_only_;
  Exchange* exchange_;
};

}  // namespace hedgerow
