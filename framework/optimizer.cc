#include "framework/optimizer.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/parallel.h"

namespace hedgerow {

ComponentRegistry<Optimizer>& Optimizers() {
  static ComponentRegistry<Optimizer> registry("optimizer");
  return registry;
}

namespace detail {
namespace {

// Collects rows, so that an optimizer is called once for many. Call Flush at the end.
class RowQueue {
 public:
  RowQueue(const Optimizer& optimizer, int64_t width, float rate)
      : optimizer_(&optimizer), width_(width), rate_(rate) {}

  math::UpdateRow& Next() {
    if (size_ == rows_.size()) Flush();
    return rows_[size_++];
  }

  void Flush() {
    optimizer_->Update({rows_.data(), size_}, width_, rate_);
    size_ = 0;
  }

 private:
  const Optimizer* optimizer_;
  int64_t width_;
  float rate_;
  std::array<math::UpdateRow, 32> rows_{};
  size_t size_ = 0;
};

}  // namespace

OptimizerOp::OptimizerOp(std::unique_ptr<Optimizer> optimizer, const Attributes& attrs)
    : optimizer_(std::move(optimizer)), rate_(attrs.Get<float>("learning_rate")) {
  const std::vector<StateSpec> state = optimizer_->State();
  Require(state.size() <= math::kMaxOptimizerSlices &&
              std::ranges::count(state, StateSpec::Extent::kSingle, &StateSpec::extent) == 0,
          "an optimizer may keep at most ", math::kMaxOptimizerSlices,
          " slices of state, each per element or per row");
}

void OptimizerOp::DescribeSettings(Schema& schema) {
  schema.AddAttr<float>("learning_rate", "The rate r.").SetDefault(0.01).AtLeast(0);
}

void OptimizerOp::DescribePorts(OpMaker& maker) {
  maker.AddInput("Param", "A parameter or a table.")
      .Kinds({VarKind::kTensor, VarKind::kTable})
      .Changed();
  maker.AddInput("Grad", "Its gradient: dense, or sparse with a table's keys or row numbers.")
      .Kinds({VarKind::kTensor, VarKind::kSelectedRows});
}

void OptimizerOp::InferShape(ShapeContext& context) const {
  const VarMeta& variable = context.Input(0);
  if (context.Input(1).kind == VarKind::kSelectedRows) {
    Require(variable.shape.rank() == 2, "a sparse gradient needs a Param of two dimensions, not ",
            variable.shape);
    context.RequireShape(1, "Grad", {kUnknown, variable.shape[1]});
  } else {
    Require(variable.kind != VarKind::kTable,
            "Param is a table, so Grad must be a sparse gradient and not a dense tensor");
    context.RequireShape(1, "Grad", variable.shape);
  }
  optimizer_->Check(variable, context.Input(1));
}

void OptimizerOp::Bind(KernelContext& context) {
  Variable& variable = context.ChangedVar(0);
  Require(&variable != &context.InputVar(1), "Param and Grad are the same variable");
  for (const StateSpec& spec : optimizer_->State()) {
    if (variable.kind() == VarKind::kTable) {
      table_offsets_.push_back(variable.table().layout().OffsetOf(spec.name));
    } else {
      parameter_states_.push_back(&variable.parameter().state(spec.name));
    }
  }
}

void OptimizerOp::Run(KernelContext& context) {
  Variable& variable = context.ChangedVar(0);
  if (variable.kind() == VarKind::kTable) {
    UpdateTable(variable.table(), context.InputVar(1).rows());
  } else {
    UpdateParameter(variable.parameter(), context.InputVar(1));
  }
}

void OptimizerOp::UpdateTable(Table& table, const SelectedRows& gradient) {
  const RowLocations* locations = &gradient.locations();
  if (!table.IsCurrent(*locations)) {
    table.Find(gradient.keys(), probed_, nullptr);
    locations = &probed_;
  }
  const int64_t width = table.width();
  const float* values = gradient.values();
  table.Apply(*locations, [&](int64_t first, std::span<float* const> rows) {
    RowQueue queue(*optimizer_, width, rate_);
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

void OptimizerOp::UpdateParameter(Parameter& parameter, const Variable& gradient) const {
  const bool sparse = gradient.kind() == VarKind::kSelectedRows;
  const std::span<const uint64_t> keys = sparse ? gradient.rows().keys() : std::span<uint64_t>();
  for (const uint64_t key : keys) {
    Require(key < static_cast<uint64_t>(parameter.height()), "Grad has row ",
            static_cast<int64_t>(key), ", but Param has only ", parameter.height(), " rows");
  }
  const int64_t width = parameter.width();
  const float* values = sparse ? gradient.rows().values() : gradient.tensor().data();
  float* weights = parameter.value().data();
  const int64_t count = sparse ? std::ssize(keys) : parameter.height();
  cpu::ParallelBlocks(count, cpu::RowsPerTask(width), [&](int64_t begin, int64_t end) {
    RowQueue queue(*optimizer_, width, rate_);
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

}  // namespace detail
}  // namespace hedgerow
