#include "framework/table/ageing.h"
#include "operators/sparse/row_reader.h"

namespace hedgerow {
namespace {

// An operator that changes a table in every Nth step, and has no outputs.
class Upkeep {
 public:
  explicit Upkeep(const Attributes& attrs) : every_(attrs.Get<uint64_t>("every")) {}

  static void InferShape(ShapeContext& /*context*/) {}

 protected:
  static void DescribeEvery(OpMaker& maker) {
    RowReader::DescribeTable(maker);
    maker.AddAttr<int64_t>("every", "It acts in steps N, 2N and so on, counted from 1.")
        .SetDefault(1)
        .AtLeast(1);
  }

  bool IsDue(const KernelContext& context) const {
    return !context.read_only() && (context.run().step + 1) % every_ == 0;
  }

 private:
  uint64_t every_;
};

class ShrinkOp : public Upkeep {
 public:
  explicit ShrinkOp(const Attributes& attrs)
      : Upkeep(attrs), days_(attrs.GetOptional<int64_t>("days").value_or(0)) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Removes the keys, waiting ones too, that have gone unseen for some days. It visits the "
        "whole table. A key that returns starts afresh.");
    DescribeEvery(maker);
    maker
        .AddAttr<int64_t>(
            "days", "A key trained today survives 1. Left out, the table's own settings apply.")
        .Optional()
        .AtLeast(1);
    maker.Declare(OpTrait::kKeepsKeysApart);
  }

  void Bind(KernelContext& context) const {
    const TableOptions& options = context.InputVar(0).table().options();
    Require(days_ != 0 || options.shrink_days != 0 || options.ctr != nullptr,
            "it needs `days`, as the table has no shrink_days");
  }

  void Run(KernelContext& context) const {
    if (IsDue(context)) Shrink(context.ChangedVar(0).table(), days_);
  }

 private:
  int64_t days_;
};

struct EndDayOp : Upkeep {
  using Upkeep::Upkeep;

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Ends a table's day. The table shrinks by its own settings, and the next keys that it sees "
        "begin a new day.");
    DescribeEvery(maker);
    maker.Declare(OpTrait::kKeepsKeysApart);
  }

  void Run(KernelContext& context) const {
    if (IsDue(context)) EndDay(context.ChangedVar(0).table());
  }
};

struct EraseKeys {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Removes keys from a table, with their counts and state. Absent keys are ignored.");
    RowReader::DescribeTable(maker);
    maker.AddInput("Ids", "The keys.").Type(DataType::kInt64);
  }

  static void InferShape(ShapeContext& /*context*/) {}

  static void Run(KernelContext& context) {
    if (!context.read_only()) context.ChangedVar(0).table().Erase(KeysOf(context.Input(1)));
  }
};

HEDGEROW_REGISTER_OPERATOR("shrink", ShrinkOp);
HEDGEROW_REGISTER_KERNEL("shrink", kCpu, float, &ShrinkOp::Run);
HEDGEROW_REGISTER_OPERATOR("end_day", EndDayOp);
HEDGEROW_REGISTER_KERNEL("end_day", kCpu, float, &EndDayOp::Run);
HEDGEROW_REGISTER_OPERATOR("erase_keys", EraseKeys);
HEDGEROW_REGISTER_KERNEL("erase_keys", kCpu, float, &EraseKeys::Run);

}  // namespace
}  // namespace hedgerow
