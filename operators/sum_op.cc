#include <algorithm>

#include "framework/operator.h"
#include "kernels/cpu/binary.h"
#include "operators/bad_values.h"

namespace hedgerow {
namespace {

// out = the sum of `count` arrays of n floats, added from the first to the last.
void AddInOrder(size_t count, FunctionRef<const float*(size_t)> term, int64_t n, float* out) {
  if (count == 1) std::copy_n(term(0), n, out);
  for (size_t i = 1; i < count; ++i) {
    cpu::Binary(cpu::BinaryOp::kAdd, i == 1 ? term(0) : out, term(i), n, out);
  }
}

void AddRows(const SelectedRows& rows, LoDTensor& out) {
  const int64_t width = rows.width();
  for (const uint64_t key : rows.keys()) RequireDenseRow(key, out.shape()[0]);
  float* sums = out.data();
  cpu::ParallelBlocks(rows.size(), cpu::RowsPerTask(width), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      float* sum = sums + rows.keys()[i] * width;
      const float* term = rows.values() + i * width;
      for (int64_t j = 0; j < width; ++j) sum[j] += term[j];
    }
  });
}

// Of dense and sparse inputs.
void SumMixed(const KernelContext& context) {
  LoDTensor& out = context.Output(0);
  for (size_t i = 0; i < context.InputCount(); ++i) {
    const Variable& term = context.InputVar(i);
    if (term.kind() == VarKind::kSelectedRows) {
      if (i == 0) std::fill_n(out.data(), out.size(), 0.0F);
      AddRows(term.rows(), out);
    } else if (i == 0) {
      out.CopyElementsFrom(term.tensor());
    } else {
      cpu::Binary(cpu::BinaryOp::kAdd, out.data(), term.tensor().data(), out.size(), out.data());
    }
  }
}

class Sum {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("Adds its inputs in order. Sparse gradients are merged by key.");
    maker
        .AddInput("X",
                  "Dense tensors of one shape, and sparse gradients of their rows or of one width.")
        .Kinds({VarKind::kTensor, VarKind::kSelectedRows})
        .Variadic();
    maker.AddOutput("Out", "Dense if any input is, with the LoD of the first input that has one.");
    maker.SharesBatches();
    maker.Declare(OpTrait::kAddsInputs);
    maker.Declare(OpTrait::kCombinesLosses);
    maker.Declare(OpTrait::kKeepsKeysApart);
  }

  static void InferShape(ShapeContext& context) {
    VarMeta out = context.Input(0);
    for (size_t i = 1; i < context.InputCount(); ++i) {
      const VarMeta& term = context.Input(i);
      if (term.kind == VarKind::kTensor) out.kind = term.kind;
      Require(Compatible(term.shape, out.shape), "input ", i + 1, " has shape ", term.shape,
              ", but those before it have shape ", out.shape);
      out.shape = CommonShape(out.shape, term.shape);
      if (out.lod.depth() == 0) out.lod = term.lod;
    }
    context.SetOutput(0, out);
  }

  static void MakeGradient(GradientMaker& maker) {
    for (size_t i = 0; i < maker.op().inputs.size(); ++i) {
      maker.AddOp("reshape_like", {maker.OutputGrad(0), maker.Input(i)}, {maker.InputGrad(i)});
    }
  }

  void Run(KernelContext& context) {
    if (context.OutputVar(0).kind() == VarKind::kSelectedRows) return SumRows(context);
    for (size_t i = 0; i < context.InputCount(); ++i) {
      if (context.InputVar(i).kind() == VarKind::kSelectedRows) return SumMixed(context);
    }
    AddInOrder(
        context.InputCount(), [&](size_t i) { return context.InputData(i); },
        context.Output(0).size(), context.OutputData(0));
  }

 private:
  void SumRows(KernelContext& context) {
    const size_t count = context.InputCount();
    const SelectedRows& first = context.InputVar(0).rows();
    SelectedRows& out = context.OutputVar(0).rows();
    const int64_t width = first.width();
    bool same_keys = true;
    int64_t rows = first.size();
    for (size_t i = 1; i < count; ++i) {
      const SelectedRows& term = context.InputVar(i).rows();
      same_keys = same_keys && std::ranges::equal(term.keys(), first.keys());
      rows += term.size();
    }
    if (same_keys) {
      out.SetKeysLike(first);
      AddInOrder(
          count, [&](size_t i) { return context.InputVar(i).rows().values(); }, out.size() * width,
          out.values());
      return;
    }
    all_values_.Resize({rows, width});
    all_keys_.clear();
    for (size_t i = 0; i < count; ++i) {
      const SelectedRows& term = context.InputVar(i).rows();
      std::copy_n(term.values(), term.size() * width,
                  all_values_.data() + std::ssize(all_keys_) * width);
      all_keys_.append_range(term.keys());
    }
    out.Merge(all_keys_, all_values_.data());
  }

  std::vector<uint64_t> all_keys_;
  LoDTensor all_values_;
};

HEDGEROW_REGISTER_OPERATOR("sum", Sum);
HEDGEROW_REGISTER_KERNEL("sum", kCpu, float, &Sum::Run);

}  // namespace
}  // namespace hedgerow
