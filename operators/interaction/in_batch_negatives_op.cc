#include <numeric>

#include "framework/operator.h"
#include "kernels/math/labels.h"

namespace hedgerow {
namespace {

class InBatchNegatives {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Makes the items of a batch's other examples the negatives of each example (Yi et al. "
        "2019). Add Offsets to the scores of all examples with all items, and give the sum and "
        "Label to `softmax_cross_entropy`.");
    maker.AddInput("Keys", "[examples]: equal for equal items.").Type(DataType::kInt64);
    maker.AddInput("Counts", "For each example, how often its item has been seen.")
        .Optional()
        .NoGradient();
    maker.AddOutput("Offsets",
                    "[examples, examples]. Column j is -ln(1 + Counts[j]), or else 0, which makes "
                    "up for popular items being negatives more often. A duplicate of a row's own "
                    "item has -infinity, and so is no negative.");
    maker.AddOutput("Label", "[examples], INT64: 0, 1, 2 and so on.");
  }

  static void InferShape(ShapeContext& context) {
    const Shape& keys = context.InputShape(0);
    Require(keys.rank() == 1, "Keys has shape ", keys, ", but must be [examples]");
    if (context.HasInput(1)) {
      const Shape& counts = context.InputShape(1);
      Require(counts.rank() > 0 && Compatible(counts[0], keys[0]) &&
                  Compatible(counts.RowElements(), 1),
              "Counts has shape ", counts, ", but must have one number for each of Keys ", keys);
    }
    context.SetOutput(0, {{keys[0], keys[0]}});
    context.SetOutput(1, {.shape = keys, .dtype = DataType::kInt64});
  }

  void Run(KernelContext& context) {
    const int64_t n = context.Input(0).size();
    const auto* keys = context.Input(0).data<uint64_t>();
    corrections_.resize(n);
    float* corrections = corrections_.data();
    for (int64_t j = 0; j < n; ++j) {
      corrections[j] = math::SamplingCorrection(context.InputData(1), j);
    }
    const auto key_of = [keys](int64_t example) { return keys[example]; };
    by_key_.resize(n);
    std::iota(by_key_.begin(), by_key_.end(), int64_t{0});
    std::ranges::sort(by_key_, {}, key_of);
    float* offsets = context.OutputData(0);
    cpu::ParallelBlocks(n, cpu::RowsPerTask(n), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        float* row = std::copy_n(corrections, n, offsets + i * n) - n;
        for (const int64_t j : std::ranges::equal_range(by_key_, keys[i], {}, key_of))
          row[j] = math::InBatchOffset(keys, i, j, corrections[j]);
      }
    });
    auto* label = context.Output(1).data<int64_t>();
    std::iota(label, label + n, int64_t{0});
  }

 private:
  std::vector<float> corrections_;
  std::vector<int64_t> by_key_;
};

HEDGEROW_REGISTER_OPERATOR("in_batch_negatives", InBatchNegatives);
HEDGEROW_REGISTER_KERNEL("in_batch_negatives", kCpu, int64_t, &InBatchNegatives::Run);

}  // namespace
}  // namespace hedgerow
