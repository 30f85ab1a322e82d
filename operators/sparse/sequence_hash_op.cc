#include "kernels/math/labels.h"
#include "operators/sparse/bags.h"

namespace hedgerow {
namespace {

class SequenceHash {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "One key for all keys of each outermost sequence, in their order: the identity of an item "
        "that several columns describe, say.");
    maker.AddInput("X", "[keys], with an LoD.").Type(DataType::kInt64);
    maker.AddOutput("Out", "[sequences], INT64.");
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    const VarMeta& x = context.Input(0);
    RequireLod(x);
    Require(x.shape.rank() == 1, "X has shape ", x.shape, ", but must be [keys]");
    Require(x.lod[0].fixed_length != 0, "X comes from no categorical column, so it has no keys");
    context.SetOutput(0, {.shape = {x.lod[0].sequences()}, .dtype = DataType::kInt64});
  }

  void Run(KernelContext& context) {
    const auto* keys = context.Input(0).data<uint64_t>();
    const cpu::Bags bags = finder_.Find(context.Input(0).lod(), 0);
    auto* out = context.Output(0).data<uint64_t>();
    for (int64_t b = 0; b < bags.count; ++b) {
      out[b] = math::HashOfKeys(keys, bags.offsets[b], bags.offsets[b + 1]);
    }
  }

 private:
  BagFinder finder_;
};

HEDGEROW_REGISTER_OPERATOR("sequence_hash", SequenceHash);
HEDGEROW_REGISTER_KERNEL("sequence_hash", kCpu, int64_t, &SequenceHash::Run);

}  // namespace
}  // namespace hedgerow
