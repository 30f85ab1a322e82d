// The steps into which the dedup_keys pass splits lookup_sparse_table and its gradient.

#include "operators/sparse/pulled_rows.h"

namespace hedgerow {
namespace {

class UniqueKeys {
 public:
  explicit UniqueKeys(const Attributes& attrs) : padding_(PaddingOf(attrs)) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Deduplicates the ids of a batch.");
    maker.Internal();
    maker.MayRunAhead();
    maker.AddInput("Ids", "Any keys.").Type(DataType::kInt64);
    maker.AddOutput("Keys", "The distinct ids, in order of first appearance.");
    maker.AddOutput("Index", "For each id, its place in Keys.");
    maker.AddOutput("Offsets", "Where each key's occurrences start in Order.");
    maker.AddOutput("Order", "The positions of the ids, grouped by key.").Optional();
    DescribePadding(maker);
    maker.Declare(OpTrait::kFindsKeys);
  }

  static void InferShape(ShapeContext& context) {
    const VarMeta& ids = context.Input(0);
    context.SetOutput(0, {.shape = {kUnknown}, .dtype = DataType::kInt64});
    context.SetOutput(1, {ids.shape, ids.lod, DataType::kInt32});
    context.SetOutput(2, {.shape = {kUnknown}, .dtype = DataType::kInt32});
    context.SetOutput(3, {.shape = {ids.shape.elements()}, .dtype = DataType::kInt32});
  }

  void Run(KernelContext& context) {
    const LoDTensor& ids = context.Input(0);
    LoDTensor& keys = context.Output(0);
    LoDTensor& offsets = context.Output(2);
    keys.Resize({ids.size()});
    offsets.Resize({ids.size() + 1});
    const cpu::UniqueOutput out{keys.data<uint64_t>(), context.Output(1).data<int32_t>(),
                                offsets.data<int32_t>(),
                                context.HasOutput(3) ? context.Output(3).data<int32_t>() : nullptr};
    const int64_t distinct = cpu::Unique(ids.data<uint64_t>(), ids.size(), padding_, out, scratch_);
    keys.Resize({distinct});
    offsets.Resize({distinct + 1});
  }

 private:
  std::optional<uint64_t> padding_;
  cpu::UniqueScratch scratch_;
};

class PullRows : public RowReader {
 public:
  explicit PullRows(const Attributes& attrs)
      : RowReader(attrs), in_place_(attrs.Get<bool>("in_place")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Reads the rows of distinct keys, as lookup_sparse_table does.");
    maker.Internal();
    DescribeTable(maker).ChangedUnlessStatic();
    maker.AddInput("Keys", "From unique_keys.").Type(DataType::kInt64);
    maker.AddInput("Offsets", "From unique_keys.").Type(DataType::kInt32);
    maker.AddOutput("Pulled", "The rows, and where the table holds them.");
    DescribeAttrs(maker);
    maker.AddAttr<bool>("in_place", "The readers of Pulled can take its rows from the table.")
        .SetDefault(false);
    maker.Declare(OpTrait::kPullsRows);
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, SelectedRowsMeta(context.InputShape(0)[1]));
  }

  void Run(KernelContext& context) const {
    const std::span<const uint64_t> keys = KeysOf(context.Input(1));
    const RowLayout& layout = context.InputVar(0).table().layout();
    const bool copies = !in_place_ || CopyPays(layout, std::ssize(keys));
    Read(context, keys, context.Input(2).data<int32_t>(), context.OutputVar(0).rows(), copies);
  }

 private:
  // Narrow rows take fewer cache lines as a copy, and a small copy stays in the cache.
  static bool CopyPays(const RowLayout& layout, int64_t keys) {
    constexpr int64_t kLineFloats = 16;
    constexpr int64_t kCachedFloats = 1 << 18;
    return !layout.is_plain() || layout.width() < kLineFloats ||
           keys * layout.width() <= kCachedFloats;
  }

  bool in_place_;
};

struct GatherRows {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Repeats pulled rows, to give one for each id.");
    pulled::DescribeInputs(maker);
    maker.AddOutput("Out", "As from lookup_sparse_table.");
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, pulled::GatheredMeta(context));
  }

  static void Run(KernelContext& context) {
    cpu::Gather(pulled::ItemsOf(context), context.Input(1).size(), context.OutputData(0));
  }
};

struct GatherRowsGrad : pulled::GradientWriter {
  using GradientWriter::GradientWriter;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of gather_rows.");
    pulled::DescribeGradientPorts(maker);
  }

  static void InferShape(ShapeContext& context) {
    pulled::InferGradient(context, pulled::GatheredMeta(context).shape);
  }

  void Run(KernelContext& context) const { Sum(context, nullptr, nullptr); }
};

HEDGEROW_REGISTER_OPERATOR("unique_keys", UniqueKeys);
HEDGEROW_REGISTER_KERNEL("unique_keys", kCpu, int64_t, &UniqueKeys::Run);
HEDGEROW_REGISTER_OPERATOR("pull_rows", PullRows);
HEDGEROW_REGISTER_KERNEL("pull_rows", kCpu, float, &PullRows::Run);
HEDGEROW_REGISTER_OPERATOR("gather_rows", GatherRows);
HEDGEROW_REGISTER_KERNEL("gather_rows", kCpu, float, &GatherRows::Run);
HEDGEROW_REGISTER_OPERATOR("gather_rows_grad", GatherRowsGrad);
HEDGEROW_REGISTER_KERNEL("gather_rows_grad", kCpu, float, &GatherRowsGrad::Run);

}  // namespace
}  // namespace hedgerow
