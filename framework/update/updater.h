#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "framework/update/lazy_rows.h"
#include "framework/update/optimizer.h"
#include "kernels/cpu/optimizer_update.h"

namespace hedgerow {

// What one step does to each row.
struct RowStep {
  const Optimizer* optimizer;
  std::optional<math::BoundsStep> bounds;
  float rate;

  void Apply(cpu::UpdateRows rows, int64_t width) const {
    optimizer->Update(rows, width, rate);
    if (bounds) cpu::Update(*bounds, rows, width, rate);
  }
};

// Collects rows, so that an optimizer is called once for many. Call Flush at the end.
class RowQueue {
 public:
  RowQueue(const RowStep& step, int64_t width) : step_(&step), width_(width) {}

  math::UpdateRow& Next() {
    if (size_ == rows_.size()) Flush();
    return rows_[size_++];
  }

  void Flush() {
    step_->Apply({rows_.data(), size_}, width_);
    size_ = 0;
  }

 private:
  const RowStep* step_;
  int64_t width_;
  std::array<math::UpdateRow, 32> rows_{};
  size_t size_ = 0;
};

// Steps a dense parameter on all threads. They share its value, its state and its gradient, and
// each takes a block of rows or a piece of a wide one.
class ParameterStepper {
 public:
  // The parameter has the optimizer's state, and outlives this object.
  ParameterStepper(const Optimizer& optimizer, Parameter& parameter);

  void StepAll(const RowStep& step, const float* gradient);
  // Steps the distinct `rows`, and decays the others. Refuses a row that is out of range.
  void StepRows(const RowStep& step, std::span<const uint64_t> rows, const float* gradient);

 private:
  struct Rows;

  Rows RowsOf(const uint64_t* numbers, int64_t count, int64_t width, const float* gradient) const;
  void Step(const RowStep& step, const Rows& rows);
  void StepInPieces(const RowStep& step, const Rows& rows);
  void DecayAllBut(std::span<const uint64_t> rows, float rate);

  Parameter* parameter_;
  WeightDecay decay_;
  bool splits_rows_;
  std::vector<Parameter::State*> states_;
  // Positions in `states_`.
  std::vector<size_t> per_row_;
  std::optional<LazyRows> lazy_;

  std::vector<float> piece_state_;
  std::vector<uint8_t> stepped_;
};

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
