#pragma once

#include <array>
#include <optional>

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

}  // namespace hedgerow
