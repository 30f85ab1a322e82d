#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "framework/registry/op_desc.h"
#include "framework/registry/registry.h"
#include "framework/tensor/var_meta.h"

// How operators and hooks add operators to a program. The passes implement the builders.
namespace hedgerow {

class OpBuilder {
 public:
  virtual ~OpBuilder() = default;

  // Does nothing if there are outputs and all of them are "".
  virtual void AddOp(std::string type, std::vector<std::string> inputs,
                     std::vector<std::string> outputs, const Attributes& attrs) = 0;
  void AddOp(std::string type, std::vector<std::string> inputs, std::vector<std::string> outputs);

  // Adds an operator with one output, and returns the new name that it gives that output.
  std::string Apply(const std::string& type, std::vector<std::string> inputs,
                    const Attributes& attrs = {});

  // The same for one with that many outputs.
  std::vector<std::string> ApplyForParts(const std::string& type, std::vector<std::string> inputs,
                                         int64_t outputs);

  // The type and shape of any variable defined so far.
  virtual const VarMeta& Meta(const std::string& name) const = 0;

 protected:
  virtual std::string NewName(std::string_view hint) = 0;
};

// A builder that stands in for, or works from, one operator of the program.
class OpRewriter : public OpBuilder {
 public:
  virtual const OpDesc& op() const = 0;
  const Attributes& attrs() const { return op().attrs; }
  // "" for a skipped port.
  std::string Input(size_t i) const { return i < op().inputs.size() ? op().inputs[i] : ""; }
  std::string Output(size_t i) const { return i < op().outputs.size() ? op().outputs[i] : ""; }
};

// Adds the operators that turn the gradients of an operator's outputs into those of its inputs.
class GradientMaker : public OpRewriter {
 public:
  // An output that the loss does not depend on has a gradient of zeros.
  virtual std::string OutputGrad(size_t i) = 0;
  // The name to write the gradient to, or "" if nothing needs it. Gradients that reach one
  // variable from several operators are summed for the maker.
  virtual std::string InputGrad(size_t i) = 0;
  // Whether the input is a parameter or a table. Only those may get a sparse gradient.
  virtual bool InputIsLearned(size_t i) const = 0;
};

// Replaces a layer with parameters and ordinary operators.
class LayerBuilder : public OpRewriter {
 public:
  // Returns the name of the layer's parameter "LAYER.suffix". A program that declares that
  // variable itself chooses its initializer, optimizer and hooks. If the shape has no elements
  // there is nothing to learn or to save, and the name is that of an empty tensor.
  virtual std::string AddParameter(std::string_view suffix, const Shape& shape) = 0;
  // The same for one whose elements start at `initial`, unless the program has an initializer.
  virtual std::string AddParameter(std::string_view suffix, const Shape& shape, double initial) = 0;
  // The same with any initializer.
  virtual std::string AddParameter(std::string_view suffix, const Shape& shape,
                                   ComponentDesc initializer) = 0;
  // Lets the program declare a parameter that the layer's settings leave out.
  virtual void OmitParameter(std::string_view suffix) = 0;
};

// Replaces an operator with what one rank runs, where several share each batch. See
// OpMaker::OnRanks.
class ShareBuilder : public OpRewriter {
 public:
  virtual int ranks() const = 0;
  virtual bool scoring() const = 0;
  // Whether each rank has only its own examples or keys of an input or an output.
  virtual bool IsDivided(const std::string& name) const = 0;

  // Adds the operator as it is.
  void Keep() { AddOp(op().type, op().inputs, op().outputs, attrs()); }
  // Adds an operator that may take a mean over the rows of its first input, and weighs the result
  // by this rank's part of all rows, or of all `weights` unless that is "".
  void KeepMean(const std::string& weights);
  // The same for the gradient of such a mean, which weighs input `gradient` instead.
  void KeepMeanGradient(size_t gradient, const std::string& weights);
};

// Adds operators around the training of one variable. A variable's hooks apply in order.
class Hook {
 public:
  virtual ~Hook() = default;

  // Before any other operator of a step.
  virtual void BeforeStep(OpBuilder& /*builder*/, const std::string& /*variable*/) const {}

  // Returns the name of the gradient that the optimizer should use.
  virtual std::string OnGradient(OpBuilder& /*builder*/, const std::string& /*variable*/,
                                 const std::string& gradient) const {
    return gradient;
  }

  // `rows` names the sparse gradient whose rows alone were stepped, and is "" if all rows were.
  virtual void AfterUpdate(OpBuilder& /*builder*/, const std::string& /*variable*/,
                           const std::string& /*rows*/) const {}
};

ComponentRegistry<Hook>& Hooks();

}  // namespace hedgerow

#define HEDGEROW_REGISTER_HOOK(type, ...) \
  HEDGEROW_AT_LOAD(type, ::hedgerow::Hooks().Add<__VA_ARGS__>(type))
