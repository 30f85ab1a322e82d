#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "framework/update/optimizer.h"
#include "framework/update/parameter_stepper.h"
#include "framework/update/update_settings.h"

namespace hedgerow {

// The FP32 elements of a dense or a sparse gradient.
std::span<const float> GradientValues(const Variable& gradient);

// Trains one dense parameter or table: clips the gradient, steps the rows by an Optimizer at the
// scheduled rate, bounds them, and moves the clock of lazy decay.
class Updater {
 public:
  Updater(std::unique_ptr<Optimizer> optimizer, const Attributes& attrs);

  // What a variable of that kind must keep.
  std::vector<StateSpec> State(VarKind kind) const;
  void Check(const VarMeta& variable, const VarMeta& gradient) const;
  // Call once, when the variable has that state.
  void Bind(Variable& variable);
  // Call in every step, also with a gradient of no rows: the others decay all the same. A deferred
  // gradient must be that of a table, and is not clipped.
  void Step(Variable& variable, const Variable& gradient, uint64_t complete_steps);

 private:
  const float* Clipped(std::span<const float> gradient);
  void StepTable(const RowStep& step, Table& table, const SelectedRows& gradient,
                 const float* values);

  std::unique_ptr<Optimizer> optimizer_;
  WeightDecay decay_;
  UpdateSettings settings_;
  std::vector<int64_t> table_offsets_;
  // Unset for a table.
  std::optional<ParameterStepper> stepper_;

  RowLocations probed_;
  LoDTensor clipped_;
  std::vector<double> partial_sums_;
};

}  // namespace hedgerow
