#pragma once

#include <set>
#include <string>
#include <vector>

#include "tests/operators/tensor_runner.h"

namespace hedgerow::testing {

// A small program. The harness chooses the FP32 values of its inputs, and differentiates the
// outputs of its last operator by every such input, parameter and table row.
struct GradientCase {
  explicit GradientCase(const Call& call) : inputs(call.inputs), ops{call.Op()} {}
  GradientCase(std::vector<LoDTensor> all_inputs, std::vector<OpDesc> all_ops)
      : inputs(std::move(all_inputs)), ops(std::move(all_ops)) {}

  // For functions that are not defined below 0.
  GradientCase Positive() &&;
  // For operators that need to know every extent but the first while they are compiled.
  GradientCase KnownWidths() &&;
  // For an input or a parameter through which the operator declares that no gradient flows.
  GradientCase Fixing(const std::string& input) &&;

  std::string Name() const;

  std::vector<LoDTensor> inputs;
  std::vector<OpDesc> ops;
  bool positive = false;
  Unknown most_unknown = Unknown::kAll;
  std::set<std::string> fixed;
};

// The cases of all built-in operators.
std::vector<GradientCase> GradientCases();

// Compares the backward pass with central differences, with known and with unknown extents, with
// and without the optional passes, and for all gradients at once and each alone. Returns a line
// for each disagreement in value, shape or LoD.
std::vector<std::string> CheckGradients(const GradientCase& test);
inline std::vector<std::string> CheckGradients(const Call& call) {
  return CheckGradients(GradientCase(call));
}

// The case as a step of training, with the values that CheckGradients gives it. It fetches the
// outputs and all gradients.
struct TrainingCase {
  Program program;
  CompileOptions options;
  Feeds feeds;
};
TrainingCase AsTraining(const GradientCase& test);

// The types of the operators that training adds to the case.
std::set<std::string> BackwardOperators(const GradientCase& test);

}  // namespace hedgerow::testing
