#include "framework/update/updater.h"

#include <algorithm>

#include "kernels/cpu/clip.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"

namespace hedgerow {
namespace {

// Few enough that a task's weights, gradient and state stay in cache from decay to bounds.
constexpr int64_t kTaskWeights = 8192;

int64_t RowsPerUpdate(int64_t width) { return std::max<int64_t>(kTaskWeights / width, 1); }

void PrefetchFloats(const float* first, int64_t floats) {
  constexpr int64_t kMostFloats = 64;
  cpu::PrefetchRange(reinterpret_cast<uintptr_t>(first),
                     static_cast<size_t>(std::min(floats, kMostFloats)) * sizeof(float));
}

// The result lasts until this thread's next call.
const float* MakeRun(const SelectedRows& gradient, int64_t first, int64_t rows) {
  thread_local cpu::AlignedFloats scratch;
  float* run = scratch.Take(rows * gradient.width());
  gradient.deferred().make(first, first + rows, run);
  return run;
}

}  // namespace

// The rows of one step.
struct ParameterStepper::Rows {
  // Null for 0, 1, 2...
  const uint64_t* numbers;
  int64_t count;
  int64_t width;
  // Row 0 of the parameter, and the start of the gradient.
  math::UpdateRow base;
  // The floats in a row of each slice: 0 past the last.
  std::array<int64_t, math::kMaxOptimizerSlices> strides;

  math::UpdateRow At(int64_t i) const {
    const int64_t number = numbers != nullptr ? static_cast<int64_t>(numbers[i]) : i;
    math::UpdateRow row{base.weights + number * width, base.gradient + i * width, {}};
    for (size_t s = 0; s < strides.size(); ++s) row.state[s] = base.state[s] + number * strides[s];
    return row;
  }

  void Prefetch(const math::UpdateRow& row) const {
    PrefetchFloats(row.weights, width);
    for (size_t s = 0; s < strides.size() && strides[s] > 0; ++s) {
      PrefetchFloats(row.state[s], strides[s]);
    }
  }
};

ParameterStepper::ParameterStepper(const Optimizer& optimizer, Parameter& parameter)
    : parameter_(&parameter),
      decay_(optimizer.Decay()),
      splits_rows_(optimizer.SplitsRows()),
      lazy_(LazyRows::Of(parameter)) {
  for (const StateSpec& spec : optimizer.State()) {
    if (spec.extent == StateSpec::Extent::kPerRow) per_row_.push_back(states_.size());
    states_.push_back(&parameter.state(spec.name));
  }
}

ParameterStepper::Rows ParameterStepper::RowsOf(const uint64_t* numbers, int64_t count,
                                                int64_t width, const float* gradient) const {
  Rows rows{numbers, count, width, {parameter_->value().data(), gradient, {}}, {}};
  for (size_t s = 0; s < states_.size(); ++s) {
    rows.base.state[s] = states_[s]->values.data();
    rows.strides[s] = states_[s]->spec.Floats(1, width);
  }
  return rows;
}

void ParameterStepper::StepAll(const RowStep& step, const float* gradient) {
  const int64_t size = parameter_->value().size();
  if (size == 0) return;
  // Without state per row, where a row ends makes no difference.
  const int64_t height = splits_rows_ && per_row_.empty() ? 1 : parameter_->height();
  Step(step, RowsOf(nullptr, height, size / height, gradient));
}

void ParameterStepper::StepRows(const RowStep& step, std::span<const uint64_t> rows,
                                const float* gradient) {
  const int64_t height = parameter_->height();
  for (const uint64_t row : rows) {
    Require(row < static_cast<uint64_t>(height), "Grad has row ", static_cast<int64_t>(row),
            ", but Param has only ", height, " rows");
  }
  if (lazy_) {
    lazy_->BeginStep(rows, step.rate, decay_.l1, decay_.l2);
  } else if (decay_.active()) {
    DecayAllBut(rows, step.rate);
  }
  Step(step, RowsOf(rows.data(), std::ssize(rows), parameter_->width(), gradient));
}

void ParameterStepper::Step(const RowStep& step, const Rows& rows) {
  if (splits_rows_ && rows.width > kTaskWeights) return StepInPieces(step, rows);
  cpu::ParallelBlocks(rows.count, RowsPerUpdate(rows.width), [&](int64_t begin, int64_t end) {
    RowQueue queue(step, rows.width);
    for (int64_t i = begin; i < end; ++i) {
      math::UpdateRow& row = queue.Next();
      row = rows.At(i);
      if (rows.numbers != nullptr) rows.Prefetch(row);
    }
    queue.Flush();
  });
}

void ParameterStepper::StepInPieces(const RowStep& step, const Rows& rows) {
  const int64_t pieces = (rows.width + kTaskWeights - 1) / kTaskWeights;
  const auto width_of = [&](int64_t piece) {
    return std::min(kTaskWeights, rows.width - piece * kTaskWeights);
  };
  piece_state_.resize(rows.count * pieces * math::kMaxOptimizerSlices);
  const auto copy_of = [&](int64_t task, size_t slice) -> float& {
    return piece_state_[task * math::kMaxOptimizerSlices + slice];
  };
  cpu::ParallelFor(rows.count * pieces, [&](int64_t task) {
    const int64_t first = task % pieces * kTaskWeights;
    math::UpdateRow piece = rows.At(task / pieces);
    piece.weights += first;
    piece.gradient += first;
    for (size_t s = 0; s < states_.size(); ++s) {
      if (states_[s]->spec.extent == StateSpec::Extent::kPerRow) {
        copy_of(task, s) = *piece.state[s];
        piece.state[s] = &copy_of(task, s);
      } else {
        piece.state[s] += first;
      }
    }
    step.Apply({&piece, 1}, width_of(task % pieces));
  });
  for (int64_t i = 0; i < rows.count; ++i) {
    for (const size_t s : per_row_) {
      double sum = 0;
      for (int64_t piece = 0; piece < pieces; ++piece) {
        sum += copy_of(i * pieces + piece, s) * static_cast<double>(width_of(piece));
      }
      *rows.At(i).state[s] = static_cast<float>(sum / static_cast<double>(rows.width));
    }
  }
}

void ParameterStepper::DecayAllBut(std::span<const uint64_t> rows, float rate) {
  const int64_t width = parameter_->width();
  float* weights = parameter_->value().data();
  stepped_.assign(parameter_->height(), 0);
  for (const uint64_t row : rows) stepped_[row] = 1;
  const uint8_t* stepped = stepped_.data();
  cpu::ParallelBlocks(std::ssize(stepped_), RowsPerUpdate(width), [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t stop = std::find(stepped + begin, stepped + end, 1) - stepped;
      const math::UpdateRow run{weights + begin * width, nullptr, {}};
      const int64_t floats = (stop - begin) * width;
      if (decay_.l2 != 0) cpu::Update(math::L2DecayStep{decay_.l2}, {&run, 1}, floats, rate);
      if (decay_.l1 != 0) cpu::Update(math::L1DecayStep{decay_.l1}, {&run, 1}, floats, rate);
      begin = stop + 1;
    }
  });
}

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
              !std::ranges::contains(state, StateSpec::Extent::kSingle, &StateSpec::extent),
          "an optimizer may keep at most ", math::kMaxOptimizerSlices,
          " slices of state, each per element or per row");
}

std::vector<StateSpec> Updater::State(VarKind kind) const {
  std::vector<StateSpec> state = optimizer_->State();
  if (kind == VarKind::kTable && decay_.active()) {
    state.append_range(DecayStampSlices());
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
