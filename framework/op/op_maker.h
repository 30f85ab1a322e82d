#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/registry/attribute.h"
#include "framework/tensor/var_meta.h"

namespace hedgerow {

// One input or output of an operator. Unless it says otherwise, an input is one dense FP32 tensor
// that is read and not changed.
struct PortSpec {
  std::string name;
  std::string comment;
  std::vector<VarKind> kinds = {VarKind::kTensor};
  std::optional<DataType> dtype = DataType::kFp32;
  bool optional = false;
  bool variadic = false;
  bool changed = false;
  bool accepts_static = false;
  bool shape_only = false;
  bool has_gradient = true;
  bool view = false;

  // May be left out or given as "".
  PortSpec& Optional();
  // Stands for one or more variables. Only the last input and the last output may.
  PortSpec& Variadic();

  // For inputs:
  PortSpec& Kinds(std::initializer_list<VarKind> accepted);
  PortSpec& Type(DataType accepted);
  PortSpec& AnyType();
  // A parameter or a table that the kernel modifies. Schedules keep its reads and writes in order.
  PortSpec& Changed();
  // The same, but a static variable is accepted too, and the kernel then only reads it.
  PortSpec& ChangedUnlessStatic();
  // Only the shape and the LoD are used, so the memory may already serve another variable.
  PortSpec& ShapeOnly();
  // No gradient flows to it.
  PortSpec& NoGradient();

  // For the first output: it has the elements of the first input, so the two may share memory.
  // The kernel calls LoDTensor::CopyElementsFrom, which then does nothing.
  PortSpec& View();
};

// Where an operator declares its inputs, outputs, attributes and documentation.
class OpMaker : public AttrMaker {
 public:
  // Finish with the result before adding another port.
  PortSpec& AddInput(std::string_view name, std::string_view comment);
  PortSpec& AddOutput(std::string_view name, std::string_view comment);

  // Only passes may emit this operator: it trusts its inputs in ways that a program could abuse.
  void Internal() { internal_ = true; }
  // It runs in training even if nothing uses its outputs.
  void HasSideEffects() { side_effects_ = true; }
  // It depends on nothing but its inputs, so it may run early, while its batch is being read.
  void MayRunAhead() { run_ahead_ = true; }
  // Where several ranks share a batch, its kernel calls their Exchange. It never runs ahead.
  void UsesExchange() { uses_exchange_ = true; }
  // Lets several ranks each run it on their own examples: an example's rows of an output depend on
  // no other example, and an output that has no rows for the examples is a sum over them.
  void KeepsExamplesApart() { keeps_examples_apart_ = true; }

  const std::vector<PortSpec>& inputs() const { return inputs_; }
  const std::vector<PortSpec>& outputs() const { return outputs_; }
  // The port for a position, which may lie within a variadic port.
  const PortSpec& input(size_t position) const;
  const PortSpec& output(size_t position) const;
  bool internal() const { return internal_; }
  bool side_effects() const { return side_effects_; }
  bool run_ahead() const { return run_ahead_ && !uses_exchange_; }
  bool uses_exchange() const { return uses_exchange_; }
  bool keeps_examples_apart() const { return keeps_examples_apart_; }

 private:
  std::vector<PortSpec> inputs_;
  std::vector<PortSpec> outputs_;
  bool internal_ = false;
  bool side_effects_ = false;
  bool run_ahead_ = false;
  bool uses_exchange_ = false;
  bool keeps_examples_apart_ = false;
};

}  // namespace hedgerow
