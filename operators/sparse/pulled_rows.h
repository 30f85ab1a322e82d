#pragma once

#include "framework/operator.h"
#include "kernels/cpu/pool.h"
#include "operators/sparse/row_reader.h"

// What the internal operators share that work on the rows of a batch's distinct keys. Their first
// inputs are Pulled and Index, and those of their gradients go on with Offsets, Order and Out@GRAD.
namespace hedgerow::pulled {

inline void DescribeInputs(OpMaker& maker) {
  maker.Internal();
  maker.AddInput("Pulled", "The result of pull_rows.").Kinds({VarKind::kSelectedRows});
  maker.AddInput("Index", "From unique_keys.").Type(DataType::kInt32);
}

inline void DescribeDeferral(OpMaker& maker) {
  maker
      .AddAttr<bool>("deferred",
                     "The gradient's one reader computes its rows as it needs them, so the inputs "
                     "must last until then.")
      .SetDefault(false);
}

inline void DescribeGradientPorts(OpMaker& maker) {
  DescribeInputs(maker);
  maker.AddInput("Offsets", "From unique_keys.").Type(DataType::kInt32);
  maker.AddInput("Order", "From unique_keys.").Type(DataType::kInt32);
  maker.AddInput("Out@GRAD", "The gradient of the forward operator's output.");
  maker.AddOutput("W@GRAD", "A sparse gradient, with the keys of Pulled.");
  DescribeDeferral(maker);
}

// What gather_rows would give.
inline VarMeta GatheredMeta(const ShapeContext& context) {
  return RowsMeta(context.Input(1), context.InputShape(0)[1]);
}

inline void InferGradient(const ShapeContext& context, const Shape& out_shape) {
  context.RequireShape(4, "Out@GRAD", out_shape);
  context.SetOutput(0, context.Input(0));
}

inline cpu::Items ItemsOf(const KernelContext& context) {
  const SelectedRows& rows = context.InputVar(0).rows();
  return {rows.values(), rows.width(), context.Input(1).data<int32_t>()};
}

// Writes W@GRAD, or defers it. It has the keys of Pulled, and with them the addresses that the
// update needs.
class GradientWriter {
 public:
  explicit GradientWriter(const Attributes& attrs) : deferred_(attrs.Get<bool>("deferred")) {}

  void Write(const KernelContext& context, SelectedRows::Deferred values) const {
    const SelectedRows& pulled = context.InputVar(0).rows();
    SelectedRows& gradient = context.OutputVar(0).rows();
    if (deferred_) return gradient.Defer(pulled, std::move(values));
    gradient.BorrowKeys(pulled);
    const auto make = [&](int64_t first, int64_t last) {
      values.make(first, last, gradient.values() + first * gradient.width());
    };
    if (values.offsets != nullptr) {
      cpu::ParallelSegments(values.offsets, gradient.size(), gradient.width(), make);
    } else {
      cpu::ParallelBlocks(gradient.size(), cpu::RowsPerTask(gradient.width()), make);
    }
  }

  // Sums, for each key, the rows of Out@GRAD that `index` and `factors` give its occurrences.
  void Sum(const KernelContext& context, const int32_t* index, const float* factors) const {
    const cpu::Items items{context.InputData(4), context.InputVar(0).rows().width(), index,
                           factors};
    const auto* offsets = context.Input(2).data<int32_t>();
    const auto* order = context.Input(3).data<int32_t>();
    const auto make = [=](int64_t first, int64_t last, float* out) {
      cpu::SumOrdered(items, offsets + first, order, last - first, out);
    };
    Write(context, {make, offsets});
  }

 private:
  bool deferred_;
};

}  // namespace hedgerow::pulled
