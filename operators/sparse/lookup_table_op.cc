#include <cstring>

#include "framework/update/lazy_rows.h"
#include "kernels/cpu/pool.h"
#include "operators/sparse/row_reader.h"

namespace hedgerow {
namespace {

// An operator whose first inputs are a matrix and numbers of its rows.
class RowUser {
 public:
  explicit RowUser(const Attributes& attrs) : padding_(PaddingOf(attrs)) {}

 protected:
  static PortSpec& DescribeMatrix(OpMaker& maker) {
    return maker.AddInput("W", "[height, width].");
  }

  static void DescribeIds(OpMaker& maker) {
    maker.AddInput("Ids", "Row numbers, from 0.").Type(DataType::kInt64).NoGradient();
    maker.AddAttr<int64_t>("padding_idx", "An id that reads as zeros and gets no gradient.")
        .Optional();
  }

  static int64_t WidthOf(const ShapeContext& context) {
    const Shape& shape = context.InputShape(0);
    Require(shape.rank() == 2 && shape[1] > 0, "W has shape ", shape,
            ", but must be [height, width] with a known width above 0");
    return shape[1];
  }

  // Refuses an id that is out of range.
  const KeyGroups& GroupIds(const KernelContext& context) {
    groups_.Build(KeysOf(context.Input(1)), padding_);
    const int64_t height = context.InputVar(0).meta().shape[0];
    for (const uint64_t id : groups_.keys()) {
      Require(id < static_cast<uint64_t>(height), "the id ", static_cast<int64_t>(id),
              " is out of range: ", Quoted{context.InputName(0)}, " has ", height, " rows");
    }
    return groups_;
  }

 private:
  std::optional<uint64_t> padding_;
  KeyGroups groups_;
};

class LookupTable : public RowUser {
 public:
  using RowUser::RowUser;

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Reads a row of a matrix for each id, and refuses an id that is out of range. A "
        "parameter's "
        "gradient is sparse, so an update costs only the rows that were read.");
    DescribeMatrix(maker).ByRows();
    DescribeIds(maker);
    maker.AddOutput("Out", "The shape of Ids and then the width of W, with the LoD of Ids.");
    maker.SharesBatches({.never_batches = {0}});
    maker.Declare(OpTrait::kLooksUpIds);
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, RowsMeta(context.Input(1), WidthOf(context)));
  }

  static void MakeGradient(GradientMaker& maker) {
    const std::vector<std::string> inputs = {maker.Input(0), maker.Input(1), maker.OutputGrad(0)};
    if (maker.InputIsLearned(0)) {
      return maker.AddOp("lookup_table_grad", inputs, {maker.InputGrad(0)}, maker.attrs());
    }
    const std::string zeros = maker.Apply("fill_like", {maker.Input(0)}, {{"value", 0.0}});
    maker.AddOp("sum", {zeros, maker.Apply("lookup_table_grad", inputs, maker.attrs())},
                {maker.InputGrad(0)});
  }

  void Bind(KernelContext& context) {
    if (context.InputVar(0).is_parameter()) lazy_ = LazyRows::Of(context.InputVar(0).parameter());
  }

  void Run(KernelContext& context) {
    const KeyGroups& groups = GroupIds(context);
    const int64_t width = context.Input(0).shape()[1];
    rows_.Resize({std::ssize(groups.keys()), width});
    if (lazy_) {
      lazy_->Read(groups.keys(), rows_.data());
    } else {
      CopyRows(context.InputData(0), groups.keys(), width, rows_.data());
    }
    cpu::Gather({rows_.data(), width, groups.index()}, context.Input(1).size(),
                context.OutputData(0));
  }

 private:
  static void CopyRows(const float* matrix, std::span<const uint64_t> rows, int64_t width,
                       float* out) {
    cpu::ParallelBlocks(std::ssize(rows), cpu::RowsPerTask(width), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        std::memcpy(out + i * width, matrix + rows[i] * width, width * sizeof(float));
      }
    });
  }

  std::optional<LazyRows> lazy_;
  LoDTensor rows_;
};

bool RefuseOnRanks(std::span<const SharedInput> inputs, const Attributes& /*attrs*/) {
  Refuse("the dense parameter ", Quoted{inputs[0].name},
         " would have a sparse gradient; make it a table, and use lookup_sparse_table");
}

struct LookupTableGrad : RowUser {
  using RowUser::RowUser;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of lookup_table.");
    DescribeMatrix(maker).ShapeOnly();
    DescribeIds(maker);
    maker.AddInput("Out@GRAD", "A row for each id.");
    maker.AddOutput("W@GRAD", "A sparse gradient: for each distinct id, the sum of its rows.");
    maker.SharesBatches({.never_batches = {0}, .allows = &RefuseOnRanks});
  }

  static void InferShape(ShapeContext& context) {
    const int64_t width = WidthOf(context);
    context.RequireShape(2, "Out@GRAD", context.InputShape(1).Append(width));
    context.SetOutput(0, SelectedRowsMeta(width));
  }

  void Run(KernelContext& context) {
    SumRowsByKey(GroupIds(context), context.InputData(2), context.OutputVar(0).rows());
  }
};

HEDGEROW_REGISTER_OPERATOR("lookup_table", LookupTable);
HEDGEROW_REGISTER_KERNEL("lookup_table", kCpu, float, &LookupTable::Run);
HEDGEROW_REGISTER_OPERATOR("lookup_table_grad", LookupTableGrad);
HEDGEROW_REGISTER_KERNEL("lookup_table_grad", kCpu, float, &LookupTableGrad::Run);

}  // namespace
}  // namespace hedgerow
