#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "framework/tensor/parameter.h"
#include "kernels/math/lazy_decay.h"

// A dense parameter that is read only by rows may decay lazily, as a table does. Its value then
// holds each row as it was at its last update, and its state holds the clock and each row's stamp.
namespace hedgerow {

// The state that makes a parameter decay lazily.
const std::vector<StateSpec>& LazyRowsSlices();

// A view of such a parameter.
class LazyRows {
 public:
  // Returns nothing if the parameter's value is always current.
  static std::optional<LazyRows> Of(const Parameter& parameter);

  // Writes the caught-up rows, one after another. `rows` are in range.
  void Read(std::span<const uint64_t> rows, float* out) const;
  void ReadAll(float* out) const;

  // Brings the distinct `rows` up to date, and then moves the clock by one step of decay, which
  // the caller must apply to those rows.
  void BeginStep(std::span<const uint64_t> rows, float rate, float l1, float l2);
  // Brings all rows up to date.
  void Settle();

 private:
  using Slices = std::array<LoDTensor, math::DecayStamp::kFloats>;

  explicit LazyRows(const Parameter& parameter);
  void ReadRow(int64_t row, const math::DecayStamp& now, float* out) const;

  int64_t height_;
  int64_t width_;
  LoDTensor value_;
  Slices stamps_;
  Slices clock_;
};

// The value that every reader must see. It shares the parameter's memory unless that decays lazily.
LoDTensor CurrentValue(const Parameter& parameter);

// Makes value() current, for tools that read or edit it in place.
void SettleDecay(Parameter& parameter);

// Does the same and removes the state, so that the parameter no longer decays lazily.
void EndLazyDecay(Parameter& parameter);

}  // namespace hedgerow
