#include "framework/update/updater.h"

#include <algorithm>

#include "kernels/cpu/aligned_floats.h"
#include "kernels/cpu/clip.h"

namespace hedgerow {
namespace {

// The result lasts until this thread's next call.
const float* MakeRun(const SelectedRows& gradient, int64_t first, int64_t rows) {
  thread_local cpu::AlignedFloats scratch;
  float* run = scratch.Take(rows * gradient.width());
  gradient.deferred().make(first, first + rows, run);
  return run;
}

}  // namespace

std::span<const float> GradientValues(const Variable& gradient) {
  if (gradient.kind() == VarKind::kTensor) {
    return {gradient.tensor().data(), static_cast<size_t>(gradient.tensor().size())};
  }
  const SelectedRows& rows = gradient.rows();
  return {rows.values(), static_cast<size_t>(rows.size() * rows.width())};
}

Updater::Updater(std::unique_ptr<Optimizer> optimizer, const Attributes& attrs)
    : optimizer_(std::move(optimizer)),
      decay_(optimizer_->Decay()),
      settings_(UpdateSettings::Read(attrs, decay_)) {
  const std::vector<StateSpec> state = optimizer_->State();
  Require(state.size() <= math::kMaxOptimizerSlices &&
              std::ranges::count(state, StateSpec::Extent::kSingle, &StateSpec::extent) == 0,
          "an optimizer may keep at most ", math::kMaxOptimizerSlices,
          " slices of state, each per element or per row");
}

std::vector<StateSpec> Updater::State(VarKind kind) const {
  std::vector<StateSpec> state = optimizer_->State();
  if (kind == VarKind::kTable && decay_.active()) {
    state.insert(state.end(), DecayStampSlices().begin(), DecayStampSlices().end());
  }
  return state;
}

void Updater::Check(const VarMeta& variable, const VarMeta& gradient) const {
  optimizer_->Check(variable, gradient);
}

void Updater::Bind(Variable& variable) {
  if (variable.kind() != VarKind::kTable) {
    stepper_.emplace(*optimizer_, variable.parameter());
    return;
  }
  for (const StateSpec& spec : optimizer_->State()) {
    table_offsets_.push_back(variable.table().layout().OffsetOf(spec.name));
  }
}

void Updater::Step(Variable& variable, const Variable& gradient, uint64_t complete_steps) {
  const bool is_deferred = gradient.kind() != VarKind::kTensor && !gradient.rows().has_values();
  const float* values = is_deferred ? nullptr : Clipped(GradientValues(gradient));
  const RowStep step{optimizer_.get(), settings_.bounds, settings_.rate.At(complete_steps)};
  if (!stepper_) {
    StepTable(step, variable.table(), gradient.rows(), values);
  } else if (gradient.kind() == VarKind::kSelectedRows) {
    stepper_->StepRows(step, gradient.rows().keys(), values);
  } else {
    stepper_->StepAll(step, values);
  }
}

const float* Updater::Clipped(std::span<const float> gradient) {
  double scale = 1;
  if (settings_.clip_norm) {
    scale = cpu::ScaleToNorm(std::sqrt(cpu::SumOfSquares(gradient, partial_sums_)),
                             *settings_.clip_norm);
  }
  if (scale == 1 && !settings_.clip_value) return gradient.data();
  clipped_.Resize({std::ssize(gradient)});
  cpu::ScaleAndClamp(gradient, scale, settings_.clip_value.value_or(INFINITY), clipped_.data());
  return clipped_.data();
}

void Updater::StepTable(const RowStep& step, Table& table, const SelectedRows& gradient,
                        const float* values) {
  const RowLocations* locations = &gradient.locations();
  if (!table.IsCurrent(*locations)) {
    table.Find(gradient.keys(), probed_, nullptr);
    locations = &probed_;
  }
  math::DecayClock clock = table.clock().decay;
  if (decay_.active()) clock = clock.After(step.rate, decay_.l1, decay_.l2);
  const int64_t width = table.width();
  const auto change = [&](int64_t first, std::span<float* const> rows) {
    const float* gradients =
        gradient.has_values() ? values + first * width : MakeRun(gradient, first, std::ssize(rows));
    math::UpdateRow updates[Table::kMostRunRows];
    size_t count = 0;
    for (float* row : rows) {
      if (row != nullptr) {
        math::UpdateRow& update = updates[count++] = {row, gradients, {}};
        for (size_t s = 0; s < table_offsets_.size(); ++s)
          update.state[s] = row + table_offsets_[s];
      }
      gradients += width;
    }
    step.Apply({updates, count}, width);
  };
  table.Apply(*locations, clock, change,
              gradient.has_values() ? nullptr : gradient.deferred().offsets);
}

}  // namespace hedgerow
