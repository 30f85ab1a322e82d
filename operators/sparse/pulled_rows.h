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

inline void DescribeGradientPorts(OpMaker& maker) {
  DescribeInputs(maker);
  maker.AddInput("Offsets", "From unique_keys.").Type(DataType::kInt32);
  maker.AddInput("Order", "From unique_keys.").Type(DataType::kInt32);
  maker.AddInput("Out@GRAD", "The gradient of the forward operator's output.");
  maker.AddOutput("W@GRAD", "A sparse gradient, with the keys of Pulled.");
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

// Gives the gradient the keys of Pulled, and with them the addresses that the update needs.
inline SelectedRows& StartGradient(const KernelContext& context) {
  SelectedRows& gradient = context.OutputVar(0).rows();
  gradient.SetKeysLike(context.InputVar(0).rows());
  return gradient;
}

// Sums, for each key, the rows of Out@GRAD that `index` and `factors` give its occurrences.
inline void SumGradient(const KernelContext& context, const int32_t* index, const float* factors) {
  SelectedRows& gradient = StartGradient(context);
  cpu::SumGroups({context.InputData(4), gradient.width(), index, factors},
                 context.Input(2).data<int32_t>(), context.Input(3).data<int32_t>(),
                 gradient.size(), gradient.values());
}

}  // namespace hedgerow::pulled
