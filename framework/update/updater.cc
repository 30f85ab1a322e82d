#include "framework/update/updater.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/clip.h"
#include "kernels/cpu/optimizer_update.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {

std::span<const float> GradientValues(const Variable& gradient) {
  if (gradient.kind() == VarKind::kTensor) {
    return {gradient.tensor().data(), static_cast<size_t>(gradient.tensor().size())};
  }
  const SelectedRows& rows = gradient.rows();
  return {rows.values(), static_cast<size_t>(rows.size() * rows.width())};
}

// Collects rows, so that an optimizer is called once for many. Call Flush at the end.
class Updater::RowQueue {
 public:
  RowQueue(const Updater& updater, int64_t width, float rate)
      : updater_(&updater), width_(width), rate_(rate) {}

  math::UpdateRow& Next() {
    if (size_ == rows_.size()) Flush();
    return rows_[size_++];
  }

  void Flush() {
    const cpu::UpdateRows rows(rows_.data(), size_);
    updater_->optimizer_->Update(rows, width_, rate_);
    if (const auto& bounds = updater_->settings_.bounds) cpu::Update(*bounds, rows, width_, rate_);
    size_ = 0;
  }

 private:
  const Updater* updater_;
  int64_t width_;
  float rate_;
  std::array<math::UpdateRow, 32> rows_{};
  size_t size_ = 0;
};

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
  // Only a table can catch up on the decay of the rows that a gradient leaves out.
  Require(!decay_.active() || variable.kind == VarKind::kTable || gradient.kind == VarKind::kTensor,
          "'l1' is ", decay_.l1, " and 'l2' is ", decay_.l2,
          ", but a dense parameter cannot decay with a sparse gradient");
  optimizer_->Check(variable, gradient);
}

void Updater::Bind(Variable& variable) {
  for (const StateSpec& spec : optimizer_->State()) {
    if (variable.kind() == VarKind::kTable) {
      table_offsets_.push_back(variable.table().layout().OffsetOf(spec.name));
    } else {
      parameter_states_.push_back(&variable.parameter().state(spec.name));
    }
  }
}

void Updater::Step(Variable& variable, const Variable& gradient, uint64_t complete_steps) {
  const float* values = Clipped(GradientValues(gradient));
  const float rate = settings_.rate.At(complete_steps);
  if (variable.kind() == VarKind::kTable) {
    StepTable(variable.table(), gradient.rows(), values, rate);
  } else {
    StepParameter(variable.parameter(), gradient, values, rate);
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

void Updater::StepTable(Table& table, const SelectedRows& gradient, const float* values,
                        float rate) {
  const RowLocations* locations = &gradient.locations();
  if (!table.IsCurrent(*locations)) {
    table.Find(gradient.keys(), probed_, nullptr);
    locations = &probed_;
  }
  math::DecayClock clock = table.clock().decay;
  if (decay_.active()) clock = clock.After(rate, decay_.l1, decay_.l2);
  const int64_t width = table.width();
  table.Apply(*locations, clock, [&](int64_t first, std::span<float* const> rows) {
    RowQueue queue(*this, width, rate);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] == nullptr) continue;
      math::UpdateRow& row = queue.Next();
      row.weights = rows[i];
      row.gradient = values + (first + static_cast<int64_t>(i)) * width;
      for (size_t s = 0; s < table_offsets_.size(); ++s) row.state[s] = rows[i] + table_offsets_[s];
    }
    queue.Flush();
  });
}

void Updater::StepParameter(Parameter& parameter, const Variable& gradient, const float* values,
                            float rate) const {
  const bool sparse = gradient.kind() == VarKind::kSelectedRows;
  const std::span<const uint64_t> keys = sparse ? gradient.rows().keys() : std::span<uint64_t>();
  for (const uint64_t key : keys) {
    Require(key < static_cast<uint64_t>(parameter.height()), "Grad has row ",
            static_cast<int64_t>(key), ", but Param has only ", parameter.height(), " rows");
  }
  const int64_t width = parameter.width();
  float* weights = parameter.value().data();
  const int64_t count = sparse ? std::ssize(keys) : parameter.height();
  cpu::ParallelBlocks(count, cpu::RowsPerTask(width), [&](int64_t begin, int64_t end) {
    RowQueue queue(*this, width, rate);
    for (int64_t i = begin; i < end; ++i) {
      const int64_t at = sparse ? static_cast<int64_t>(keys[static_cast<size_t>(i)]) : i;
      math::UpdateRow& row = queue.Next();
      row.weights = weights + at * width;
      row.gradient = values + i * width;
      for (size_t s = 0; s < parameter_states_.size(); ++s) {
        Parameter::State& state = *parameter_states_[s];
        row.state[s] = state.values.data() + state.spec.Floats(at, width);
      }
    }
    queue.Flush();
  });
}

}  // namespace hedgerow
