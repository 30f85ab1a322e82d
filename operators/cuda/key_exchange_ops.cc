#include "framework/gpu/gpu_rows.h"
#include "framework/operator.h"
#include "kernels/cuda/groups.h"
#include "kernels/cuda/pool.h"
#include "kernels/cuda/ranks.h"
#include "operators/rank_counts.h"

namespace hedgerow {
namespace {

// This waits for the GPU to count each rank's keys. It usually runs ahead, so steps do not wait.
class GpuSortByOwner {
 public:
  void Run(KernelContext& context) {
    const int ranks = context.exchange()->ranks();
    const int64_t capacity = context.Input(0).size();
    LoDTensor& requests = context.Output(0);
    LoDTensor& sent = context.Output(1);
    requests.Resize({capacity, 2});
    sent.Resize({capacity});
    gpu::SortByOwner(
        {context.Input(0).data<uint64_t>(), context.Input(1).data<int32_t>(), capacity}, ranks,
        scratch_,
        {reinterpret_cast<gpu::KeyRequest*>(requests.raw()), sent.data<int32_t>(),
         ends_.Reserve(ranks)});
    const std::span<int64_t> lengths = runs_.Resize(ranks);
    gpu::CurrentQueue().Download(lengths.data(), ends_.data(),
                                 static_cast<int64_t>(lengths.size_bytes()));
    std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
    requests.Resize({runs_.Sum(), 2});
    sent.Resize({runs_.Sum()});
    requests.meta().lod = sent.meta().lod = runs_.AsRuns();
  }

 private:
  gpu::Array<int32_t> scratch_;
  gpu::Array<int64_t> ends_;
  RankCounts runs_;
};

// Keys, Occurrences and Offsets have room for as many keys as requests.
class GpuSendKeys {
 public:
  void Run(KernelContext& context) {
    Exchange& exchange = *context.exchange();
    const std::span<const int64_t> sent = sent_.Of(context.Input(0).lod());
    const std::span<const int64_t> received = received_.Swap(exchange, sent);
    const int64_t n = received_.Sum();
    exchange.AllToAll(context.Input(0).raw(), sent, requests_.Reserve(n), received,
                      sizeof(gpu::KeyRequest));

    for (const size_t i : {0, 2, 4}) context.Output(i).Resize({n});
    for (const size_t i : {1, 3}) context.Output(i).Resize({n + 1});
    context.Output(2).meta().lod = received_.AsRuns();
    const gpu::UniqueOutput out{
        context.Output(0).data<uint64_t>(), context.Output(2).data<int32_t>(),
        context.Output(3).data<int32_t>(), context.Output(4).data<int32_t>()};
    gpu::KeysOfRequests(requests_.data(), n, keys_.Reserve(n));
    gpu::Unique(keys_.data(), {n}, std::nullopt, out, unique_scratch_);
    gpu::SumOccurrences(requests_.data(), n, out.offsets, out.order, sums_.Reserve(n),
                        context.Output(1).data<int32_t>());
  }

 private:
  RankCounts sent_;
  RankCounts received_;
  gpu::Array<gpu::KeyRequest> requests_;
  gpu::Array<uint64_t> keys_;
  gpu::UniqueScratch unique_scratch_;
  gpu::Array<int32_t> sums_;
};

// Sends a row for each request, from its sender to its owner or back.
class GpuRowPost {
 protected:
  static constexpr size_t kAtOwner = 1;
  static constexpr size_t kAtSender = 2;

  // Input `from` picks among the rows of input 0, in runs for each rank. Returns those that come,
  // in the runs of input `to`.
  const float* Post(const KernelContext& context, size_t from, size_t to) {
    const auto& rows = context.InputVar(0).OnGpu<const GpuRows>();
    const LoDTensor& picks = context.Input(from);
    const int64_t width = rows.width();
    gpu::Gather({rows.values(), width, picks.data<int32_t>()}, picks.size(),
                outgoing_.Reserve(picks.size() * width));
    context.exchange()->AllToAll(outgoing_.data(), sent_.Of(picks.lod()),
                                 incoming_.Reserve(context.Input(to).size() * width),
                                 received_.Of(context.Input(to).lod()),
                                 width * SizeOf(DataType::kFp32));
    return incoming_.data();
  }

 private:
  RankCounts sent_;
  RankCounts received_;
  gpu::Array<float> outgoing_;
  gpu::Array<float> incoming_;
};

struct GpuReturnRows : GpuRowPost {
  void Run(KernelContext& context) {
    const LoDTensor& sent = context.Input(kAtSender);
    const LoDTensor& keys = context.Input(3);
    auto& pulled = context.OutputVar(0).OnGpu<GpuRows>();
    const GpuRows::Keys own = pulled.Reserve(keys.size());
    gpu::CurrentQueue().Copy(own.keys, keys.raw(), keys.bytes());
    gpu::ScatterRows(Post(context, kAtOwner, kAtSender), pulled.width(), sent.data<int32_t>(),
                     sent.size(), pulled.values(), own.count);
  }
};

class GpuSendGradient : public GpuRowPost {
 public:
  void Run(KernelContext& context) {
    const LoDTensor& index = context.Input(kAtOwner);
    auto& merged = context.OutputVar(0).OnGpu<GpuRows>();
    merged.ShareKeysWith(context.InputVar(5).OnGpu<const GpuRows>());
    gpu::SumGroups(Post(context, kAtSender, kAtOwner), merged.width(),
                   {merged.extent(), index.size(), index.data<int32_t>(),
                    context.Input(3).data<int32_t>(), context.Input(4).data<int32_t>()},
                   scratch_, merged.values());
  }

 private:
  gpu::GroupScratch scratch_;
};

HEDGEROW_REGISTER_KERNEL("sort_by_owner", kGpu, int64_t, &GpuSortByOwner::Run);
HEDGEROW_REGISTER_KERNEL("send_keys", kGpu, int64_t, &GpuSendKeys::Run);
HEDGEROW_REGISTER_KERNEL("return_rows", kGpu, float, &GpuReturnRows::Run);
HEDGEROW_REGISTER_KERNEL("send_gradient", kGpu, float, &GpuSendGradient::Run);

}  // namespace
}  // namespace hedgerow
