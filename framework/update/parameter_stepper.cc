#include "framework/update/parameter_stepper.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/prefetch.h"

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

}  // namespace hedgerow
