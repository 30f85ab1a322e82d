// `split` and its gradient on the rows of a batch's distinct keys, instead of on a row for each id.

#include "framework/operator.h"
#include "kernels/cpu/copy.h"

namespace hedgerow {
namespace {

void CopyColumns(const float* from, int64_t from_width, float* to, int64_t to_width, int64_t rows,
                 int64_t columns) {
  constexpr int64_t kBytes = sizeof(float);
  cpu::CopyRows(reinterpret_cast<const std::byte*>(from), from_width * kBytes,
                reinterpret_cast<std::byte*>(to), to_width * kBytes, rows, columns * kBytes);
}

void DescribePulled(OpMaker& maker) {
  maker.Internal();
  maker.AddInput("Pulled", "The result of pull_rows.").Kinds({VarKind::kSelectedRows});
}

class SplitRows {
 public:
  explicit SplitRows(const Attributes& attrs)
      : widths_(attrs.Get<std::vector<int64_t>>("widths")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Cuts pulled rows into runs of columns.");
    DescribePulled(maker);
    maker.AddOutput("Parts", "Each has the keys of Pulled.").Variadic();
    maker.AddAttr<std::vector<int64_t>>("widths", "One for each part.").AtLeast(1);
  }

  void InferShape(ShapeContext& context) const {
    for (size_t i = 0; i < widths_.size(); ++i) context.SetOutput(i, SelectedRowsMeta(widths_[i]));
  }

  static void Run(KernelContext& context) {
    const SelectedRows& whole = context.InputVar(0).rows();
    const float* from = whole.values();
    for (size_t i = 0; i < context.OutputCount(); ++i) {
      SelectedRows& part = context.OutputVar(i).rows();
      part.SetKeys(whole.keys());
      CopyColumns(from, whole.width(), part.values(), part.width(), part.size(), part.width());
      from += part.width();
    }
  }

 private:
  std::vector<int64_t> widths_;
};

struct SplitRowsGrad {
  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of split_rows.");
    DescribePulled(maker);
    maker.AddInput("Parts@GRAD", "One for each part.").Kinds({VarKind::kSelectedRows}).Variadic();
    maker.AddOutput("W@GRAD", "A sparse gradient, with the keys of Pulled.");
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }

  static void Run(KernelContext& context) {
    SelectedRows& whole = context.OutputVar(0).rows();
    whole.SetKeysLike(context.InputVar(0).rows());
    float* to = whole.values();
    for (size_t i = 1; i < context.InputCount(); ++i) {
      const SelectedRows& part = context.InputVar(i).rows();
      CopyColumns(part.values(), part.width(), to, whole.width(), part.size(), part.width());
      to += part.width();
    }
  }
};

HEDGEROW_REGISTER_OPERATOR("split_rows", SplitRows);
HEDGEROW_REGISTER_KERNEL("split_rows", kCpu, float, &SplitRows::Run);
HEDGEROW_REGISTER_OPERATOR("split_rows_grad", SplitRowsGrad);
HEDGEROW_REGISTER_KERNEL("split_rows_grad", kCpu, float, &SplitRowsGrad::Run);

}  // namespace
}  // namespace hedgerow
