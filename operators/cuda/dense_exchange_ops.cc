#include "framework/operator.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/cuda/ranks.h"
#include "kernels/cuda/reduce.h"
#include "kernels/gpu/array.h"
#include "operators/rank_counts.h"

namespace hedgerow {
namespace {

class GpuAllReduce {
 public:
  void Run(KernelContext& context) {
    Exchange& exchange = *context.exchange();
    if (context.InputCount() == 1) {
      return exchange.AllReduce(context.InputData(0), context.Input(0).size(),
                                context.OutputData(0));
    }
    int64_t floats = 0;
    for (size_t i = 0; i < context.InputCount(); ++i) floats += context.Input(i).size();
    gpu::Queue& queue = gpu::CurrentQueue();
    float* next = packed_.Reserve(floats);
    for (size_t i = 0; i < context.InputCount(); next += context.Input(i++).size()) {
      queue.Copy(next, context.InputData(i), context.Input(i).bytes());
    }
    next = packed_.data();
    exchange.AllReduce(next, floats, next);
    for (size_t i = 0; i < context.InputCount(); next += context.Input(i++).size()) {
      queue.Copy(context.OutputData(i), next, context.Input(i).bytes());
    }
  }

 private:
  gpu::Array<float> packed_;
};

// Each rank fills in its own element, so a sum over the ranks gathers them exactly.
void RunAllGatherOnGpu(KernelContext& context) {
  Exchange& exchange = *context.exchange();
  float* out = context.OutputData(0);
  gpu::CurrentQueue().Fill(out, 0, context.Output(0).bytes());
  gpu::CurrentQueue().Copy(out + exchange.rank(), context.InputData(0), sizeof(float));
  exchange.AllReduce(out, exchange.ranks(), out);
}

class GpuWeighShare {
 public:
  void Run(KernelContext& context) {
    if (context.HasInput(2)) return RunWithWeights(context);
    const int64_t own = context.Input(1).shape()[0];
    rows_.Gather(*context.exchange(), own);
    const double weight =
        own == 0 ? 0 : static_cast<double>(own) / static_cast<double>(rows_.Sum());
    gpu::WeighShare(context.InputData(0), context.Input(0).size(), weight, context.OutputData(0));
  }

 private:
  void RunWithWeights(KernelContext& context) {
    const LoDTensor& weights = context.Input(2);
    reducer_.Reduce(cpu::ReduceOp::kSum, weights.data(), weights.shape().dims(), own_.Reserve(1),
                    {});
    context.exchange()->AllReduce(own_.data(), 1, total_.Reserve(1));
    gpu::WeighShare(context.InputData(0), context.Input(0).size(), own_.data(), total_.data(),
                    context.OutputData(0));
  }

  RankCounts rows_;
  gpu::Reducer reducer_;
  gpu::Array<float> own_;
  gpu::Array<float> total_;
};

class GpuDropoutShare {
 public:
  explicit GpuDropoutShare(const Attributes& attrs)
      : rate_(attrs.Get<double>("rate")),
        name_hash_(cpu::HashName(attrs.Get<std::string>("mask"))) {}

  void Run(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    elements_.Gather(*context.exchange(), x.size());
    const math::DropoutMask mask(VariableStream(context.run().seed, name_hash_), context.run().step,
                                 rate_);
    gpu::DropFromShare(x.data(), x.size(), mask, elements_.SumBefore(context.exchange()->rank()),
                       context.OutputData(0));
  }

 private:
  double rate_;
  uint64_t name_hash_;
  RankCounts elements_;
};

HEDGEROW_REGISTER_KERNEL("all_reduce", kGpu, float, &GpuAllReduce::Run);
HEDGEROW_REGISTER_KERNEL("all_gather", kGpu, float, &RunAllGatherOnGpu);
HEDGEROW_REGISTER_KERNEL("weigh_share", kGpu, float, &GpuWeighShare::Run);
HEDGEROW_REGISTER_KERNEL("dropout_share", kGpu, float, &GpuDropoutShare::Run);

}  // namespace
}  // namespace hedgerow
