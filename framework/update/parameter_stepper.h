#pragma once

#include <optional>
#include <span>
#include <vector>

#include "framework/update/lazy_rows.h"
#include "framework/update/row_queue.h"

namespace hedgerow {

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

}  // namespace hedgerow
