// `split` and its gradient on the rows of a batch's distinct keys, instead of on a row for each id.

#include "kernels/cpu/copy.h"
#include "kernels/cpu/processor.h"
#include "operators/sparse/pulled_rows.h"

namespace hedgerow {
namespace {

void CopyColumns(const float* from, int64_t from_width, float* to, int64_t to_width, int64_t rows,
                 int64_t columns) {
  constexpr int64_t kBytes = sizeof(float);
  cpu::CopyRowsHere(reinterpret_cast<const std::byte*>(from), from_width * kBytes,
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
    for (size_t i = 0; i < context.OutputCount(); ++i)
      context.OutputVar(i).rows().BorrowKeys(whole);
    const int64_t width = whole.width();
    cpu::ParallelBlocks(whole.size(), cpu::RowsPerTask(2 * width),
                        [&](int64_t first, int64_t last) {
                          const float* from = whole.values() + first * width;
                          for (size_t i = 0; i < context.OutputCount(); ++i) {
                            SelectedRows& part = context.OutputVar(i).rows();
                            CopyColumns(from, width, part.values() + first * part.width(),
                                        part.width(), last - first, part.width());
                            from += part.width();
                          }
                        });
  }

 private:
  std::vector<int64_t> widths_;
};

class SplitRowsGrad {
 public:
  explicit SplitRowsGrad(const Attributes& attrs) : writer_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of split_rows.");
    DescribePulled(maker);
    maker.AddInput("Parts@GRAD", "One for each part.").Kinds({VarKind::kSelectedRows}).Variadic();
    maker.AddOutput("W@GRAD", "A sparse gradient, with the keys of Pulled.");
    pulled::DescribeDeferral(maker);
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }

  void Run(KernelContext& context) {
    parts_.clear();
    const int32_t* offsets = nullptr;
    for (size_t i = 1; i < context.InputCount(); ++i) {
      const SelectedRows& part = *parts_.emplace_back(&context.InputVar(i).rows());
      if (!part.has_values()) offsets = part.deferred().offsets;
    }
    width_ = context.InputVar(0).rows().width();
    const auto make = [this](int64_t first, int64_t last, float* out) { Join(first, last, out); };
    writer_.Write(context, {make, offsets});
  }

 private:
  // A deferred part is never another split's gradient, which would share the scratch.
  void Join(int64_t first, int64_t last, float* out) const {
    thread_local cpu::AlignedFloats scratch;
    for (const SelectedRows* part : parts_) {
      const int64_t columns = part->width();
      float* made = part->has_values() ? nullptr : scratch.Take((last - first) * columns);
      if (made != nullptr) part->deferred().make(first, last, made);
      CopyColumns(made != nullptr ? made : part->values() + first * columns, columns, out, width_,
                  last - first, columns);
      out += columns;
    }
  }

  pulled::GradientWriter writer_;
  std::vector<const SelectedRows*> parts_;
  int64_t width_ = 0;
};

HEDGEROW_REGISTER_OPERATOR("split_rows", SplitRows);
HEDGEROW_REGISTER_KERNEL("split_rows", kCpu, float, &SplitRows::Run);
HEDGEROW_REGISTER_OPERATOR("split_rows_grad", SplitRowsGrad);
HEDGEROW_REGISTER_KERNEL("split_rows_grad", kCpu, float, &SplitRowsGrad::Run);

}  // namespace
}  // namespace hedgerow
