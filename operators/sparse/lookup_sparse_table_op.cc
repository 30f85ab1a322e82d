#include "kernels/cpu/pool.h"
#include "operators/sparse/row_reader.h"

namespace hedgerow {
namespace {

void DescribeIds(OpMaker& maker) {
  maker.AddInput("Ids", "The keys: any 64-bit patterns.").Type(DataType::kInt64).NoGradient();
}

class Lookup {
 public:
  explicit Lookup(const Attributes& attrs) : reader_(attrs), padding_(PaddingOf(attrs)) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Reads a table's row for each id. In training it counts the ids, and gives a row to each "
        "that the table admits. A new row depends only on the seed, the table's name and the key. "
        "A key with no row reads as zeros. Scoring never changes the table.");
    RowReader::DescribeTable(maker).ChangedUnlessStatic();
    DescribeIds(maker);
    maker.AddOutput("Out", "The shape of Ids and then the table's width, with the LoD of Ids.");
    DescribePadding(maker);
    RowReader::DescribeAttrs(maker);
    maker.SharesBatches({.never_batches = {0}});
    maker.Declare(OpTrait::kLooksUpIds);
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, RowsMeta(context.Input(1), context.InputShape(0)[1]));
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("lookup_sparse_table_grad", {maker.Input(0), maker.Input(1), maker.OutputGrad(0)},
                {maker.InputGrad(0)}, maker.attrs().Only({"padding_idx"}));
  }

  void Bind(KernelContext& context) {
    reader_.Bind(context);
    rows_ = std::make_unique<SelectedRows>(context.InputVar(0).table().width());
  }

  void Run(KernelContext& context) {
    const LoDTensor& ids = context.Input(1);
    groups_.Build(KeysOf(ids), padding_);
    reader_.Read(context, groups_.keys(), groups_.offsets(), *rows_);
    cpu::Gather({rows_->values(), rows_->width(), groups_.index()}, ids.size(),
                context.OutputData(0));
  }

 private:
  RowReader reader_;
  std::optional<uint64_t> padding_;
  KeyGroups groups_;
  std::unique_ptr<SelectedRows> rows_;
};

class LookupGrad {
 public:
  explicit LookupGrad(const Attributes& attrs) : padding_(PaddingOf(attrs)) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of lookup_sparse_table.");
    maker.AddInput("W", "The table.").Kinds({VarKind::kTable}).ShapeOnly();
    DescribeIds(maker);
    maker.AddInput("Out@GRAD", "A row for each id.");
    maker.AddOutput("W@GRAD", "A sparse gradient: for each distinct id, the sum of its rows.");
    DescribePadding(maker);
    maker.SharesBatches({.never_batches = {0}});
    maker.Declare(OpTrait::kLookupGradient);
  }

  static void InferShape(ShapeContext& context) {
    const int64_t width = context.InputShape(0)[1];
    context.RequireShape(2, "Out@GRAD", context.InputShape(1).Append(width));
    context.SetOutput(0, SelectedRowsMeta(width));
  }

  void Run(KernelContext& context) {
    groups_.Build(KeysOf(context.Input(1)), padding_);
    SumRowsByKey(groups_, context.InputData(2), context.OutputVar(0).rows());
  }

 private:
  std::optional<uint64_t> padding_;
  KeyGroups groups_;
};

HEDGEROW_REGISTER_OPERATOR("lookup_sparse_table", Lookup);
HEDGEROW_REGISTER_KERNEL("lookup_sparse_table", kCpu, float, &Lookup::Run);
HEDGEROW_REGISTER_OPERATOR("lookup_sparse_table_grad", LookupGrad);
HEDGEROW_REGISTER_KERNEL("lookup_sparse_table_grad", kCpu, float, &LookupGrad::Run);

}  // namespace
}  // namespace hedgerow
