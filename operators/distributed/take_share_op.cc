#include <algorithm>
#include <cstring>

#include "framework/cluster/exchange.h"
#include "framework/operator.h"

namespace hedgerow {
namespace {

int64_t ExamplesIn(const LoDTensor& batch) {
  return batch.lod().depth() > 0 ? batch.lod()[0].sequences() : batch.shape()[0];
}

class TakeShare {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "This rank's run of a batch's examples. The first ranks take any that are left over.");
    maker.Internal();
    maker.MayRunAhead();
    maker.AddInput("X", "Its examples are its outermost sequences, or else its rows.").AnyType();
    maker.AddInput("Like", "Must have as many examples.").AnyType().ShapeOnly();
    maker.AddOutput("Out", "The share, with its part of the LoD.");
  }

  static void InferShape(ShapeContext& context) {
    const VarMeta& x = context.Input(0);
    context.SetOutput(0, {x.shape.With(0, kUnknown), x.lod, x.dtype});
  }

  void Run(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    const int64_t examples = ExamplesIn(x);
    if (examples != ExamplesIn(context.Input(1))) {
      Refuse("several ranks share a batch by its examples, but ", Quoted{context.InputName(0)},
             " has ", examples, " and ", Quoted{context.InputName(1)}, " has ",
             ExamplesIn(context.Input(1)),
             "; a feed with several rows for an example needs an LoD");
    }
    const int64_t ranks = context.exchange()->ranks();
    const auto start_of = [&](int64_t rank) {
      return examples / ranks * rank + std::min(rank, examples % ranks);
    };
    int64_t begin = start_of(context.exchange()->rank());
    int64_t end = start_of(context.exchange()->rank() + 1);
    LoDTensor& out = context.Output(0);
    out.meta().lod = {};
    for (int level = 0; level < x.lod().depth(); ++level) {
      const LodLevel& whole = x.lod()[level];
      out.meta().lod.Push(Cut(whole, begin, end, levels_[static_cast<size_t>(level)]));
      begin = (*whole.offsets)[static_cast<size_t>(begin)];
      end = (*whole.offsets)[static_cast<size_t>(end)];
    }
    out.Resize(x.shape().With(0, end - begin));
    const int64_t row_bytes = x.shape().RowElements() * SizeOf(x.dtype());
    std::memcpy(out.raw(), x.raw() + begin * row_bytes, static_cast<size_t>(out.bytes()));
  }

 private:
  // `last` is the cut of the step before, which an even level can usually keep.
  static const LodLevel& Cut(const LodLevel& whole, int64_t begin, int64_t end, LodLevel& last) {
    if (whole.fixed_length != kUnknown && last.fixed_length == whole.fixed_length &&
        last.sequences() == end - begin) {
      return last;
    }
    std::vector<int64_t> offsets(whole.offsets->begin() + begin, whole.offsets->begin() + end + 1);
    const int64_t first = offsets.front();
    for (int64_t& offset : offsets) offset -= first;
    return last = {std::make_shared<std::vector<int64_t>>(std::move(offsets)), whole.fixed_length};
  }

  std::array<LodLevel, limits::kLodLevels> levels_;
};

HEDGEROW_REGISTER_OPERATOR("take_share", TakeShare);
HEDGEROW_REGISTER_KERNEL("take_share", kCpu, float, &TakeShare::Run);
HEDGEROW_REGISTER_KERNEL("take_share", kCpu, int64_t, &TakeShare::Run);

}  // namespace
}  // namespace hedgerow
