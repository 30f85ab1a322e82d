// The operators that take a rank's distinct keys to their owners, rows back, and gradients there.
//
// A "run for each rank" is a level of LoD, so the host knows the lengths wherever the data lies.

#include <limits>

#include "framework/operator.h"
#include "kernels/cpu/key_routes.h"
#include "kernels/cpu/pool.h"
#include "kernels/cpu/unique.h"
#include "operators/rank_counts.h"
#include "operators/sparse/row_reader.h"

namespace hedgerow {
namespace {

VarMeta ListOf(DataType dtype) { return {.shape = {kUnknown}, .dtype = dtype}; }

VarMeta InRuns(VarMeta meta) {
  meta.lod.Push({});
  return meta;
}

class SortByOwner {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("Groups distinct keys by the ranks that own them.");
    maker.Internal();
    maker.MayRunAhead();
    maker.AddInput("Keys", "From unique_keys.").Type(DataType::kInt64);
    maker.AddInput("Offsets", "From unique_keys.").Type(DataType::kInt32);
    maker.AddOutput("Requests", "A key and its occurrences in each row; a run for each rank.");
    maker.AddOutput("Sent", "Each request's place in Keys, in the same runs.");
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, InRuns({.shape = {kUnknown, 2}, .dtype = DataType::kInt64}));
    context.SetOutput(1, InRuns(ListOf(DataType::kInt32)));
  }

  void Run(KernelContext& context) {
    const LoDTensor& keys = context.Input(0);
    LoDTensor& requests = context.Output(0);
    LoDTensor& sent = context.Output(1);
    requests.Resize({keys.size(), 2});
    sent.Resize({keys.size()});
    cpu::SortByOwner(keys.data<uint64_t>(), context.Input(1).data<int32_t>(), keys.size(),
                     reinterpret_cast<cpu::KeyRequest*>(requests.raw()), sent.data<int32_t>(),
                     runs_.Resize(context.exchange()->ranks()));
    requests.meta().lod = sent.meta().lod = runs_.AsRuns();
  }

 private:
  RankCounts runs_;
};

// Shares are runs of the batch in order of rank, so an owner gets its keys in the order in which
// one process would meet them.
class SendKeys {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("Sends requests to their owners, and merges those that this rank gets.");
    maker.Internal();
    maker.UsesExchange();
    maker.AddInput("Requests", "From sort_by_owner.").Type(DataType::kInt64);
    maker.AddOutput("Keys", "The whole batch's distinct keys that this rank owns.");
    maker.AddOutput("Occurrences", "As the Offsets of unique_keys, for the whole batch.");
    maker.AddOutput("Index", "Each received request's place in Keys; a run for each rank.");
    maker.AddOutput("Offsets", "Where each key's requests start in Order.");
    maker.AddOutput("Order", "The positions of the requests, grouped by key and then by rank.");
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, ListOf(DataType::kInt64));
    for (const size_t i : {1, 3, 4}) context.SetOutput(i, ListOf(DataType::kInt32));
    context.SetOutput(2, InRuns(ListOf(DataType::kInt32)));
  }

  void Run(KernelContext& context) {
    const std::span<const cpu::KeyRequest> requests = Receive(context);
    const int64_t n = std::ssize(requests);
    RequireCountable(n);
    for (const size_t i : {0, 2, 4}) context.Output(i).Resize({n});
    for (const size_t i : {1, 3}) context.Output(i).Resize({n + 1});
    context.Output(2).meta().lod = received_.AsRuns();
    const cpu::UniqueOutput out{
        context.Output(0).data<uint64_t>(), context.Output(2).data<int32_t>(),
        context.Output(3).data<int32_t>(), context.Output(4).data<int32_t>()};
    keys_.Resize({n});
    cpu::KeysOfRequests(requests, keys_.data<uint64_t>());
    const int64_t distinct = cpu::Unique(keys_.data<uint64_t>(), n, std::nullopt, out, scratch_);
    context.Output(0).Resize({distinct});
    for (const size_t i : {1, 3}) context.Output(i).Resize({distinct + 1});
    RequireCountable(
        cpu::SumOccurrences(requests, out.index, distinct, context.Output(1).data<int32_t>()));
  }

 private:
  static void RequireCountable(int64_t ids) {
    Require(ids < std::numeric_limits<int32_t>::max(), "a batch has ", ids,
            " ids for a single rank, and must have fewer than 2^31");
  }

  std::span<const cpu::KeyRequest> Receive(const KernelContext& context) {
    Exchange& exchange = *context.exchange();
    const std::span<const int64_t> sent = sent_.Of(context.Input(0).lod());
    const std::span<const int64_t> received = received_.Swap(exchange, sent);
    requests_.Resize({received_.Sum(), 2});
    exchange.AllToAll(context.Input(0).raw(), sent, requests_.raw(), received,
                      sizeof(cpu::KeyRequest));
    return {reinterpret_cast<const cpu::KeyRequest*>(requests_.raw()),
            static_cast<size_t>(received_.Sum())};
  }

  RankCounts sent_;
  RankCounts received_;
  LoDTensor requests_{ListOf(DataType::kInt64)};
  LoDTensor keys_{ListOf(DataType::kInt64)};
  cpu::UniqueScratch scratch_;
};

// Sends a row for each request, from its sender to its owner or back.
class RowPost {
 public:
  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }

 protected:
  static constexpr size_t kAtOwner = 1;
  static constexpr size_t kAtSender = 2;

  static void DescribeRoute(OpMaker& maker) {
    maker.AddInput("Index", "From send_keys.").Type(DataType::kInt32);
    maker.AddInput("Sent", "From sort_by_owner.").Type(DataType::kInt32);
  }

  // Input `from` picks among the rows of input 0, in runs for each rank. Returns those that come,
  // in the runs of input `to`.
  const float* Post(const KernelContext& context, size_t from, size_t to) {
    const SelectedRows& rows = context.InputVar(0).rows();
    const LoDTensor& picks = context.Input(from);
    const int64_t width = rows.width();
    outgoing_.Resize({picks.size(), width});
    incoming_.Resize({context.Input(to).size(), width});
    cpu::Gather({rows.values(), width, picks.data<int32_t>()}, picks.size(), outgoing_.data());
    context.exchange()->AllToAll(outgoing_.data(), sent_.Of(picks.lod()), incoming_.data(),
                                 received_.Of(context.Input(to).lod()),
                                 width * SizeOf(DataType::kFp32));
    return incoming_.data();
  }

 private:
  RankCounts sent_;
  RankCounts received_;
  LoDTensor outgoing_;
  LoDTensor incoming_;
};

struct ReturnRows : RowPost {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Answers each request with its key's row.");
    maker.Internal();
    maker.UsesExchange();
    maker.AddInput("Owned", "What this rank has pulled for all.").Kinds({VarKind::kSelectedRows});
    DescribeRoute(maker);
    maker.AddInput("Keys", "From unique_keys.").Type(DataType::kInt64);
    maker.AddOutput("Pulled", "The rows of Keys.");
  }

  void Run(KernelContext& context) {
    SelectedRows& pulled = context.OutputVar(0).rows();
    pulled.SetKeys(KeysOf(context.Input(3)));
    cpu::ScatterRows(Post(context, kAtOwner, kAtSender), pulled.width(),
                     context.Input(kAtSender).data<int32_t>(), pulled.size(), pulled.values());
  }
};

struct SendGradient : RowPost {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Sends a sparse gradient to its keys' owners, which add in order of rank.");
    maker.Internal();
    maker.UsesExchange();
    maker.AddInput("Gradient", "With the keys of a Pulled.").Kinds({VarKind::kSelectedRows});
    DescribeRoute(maker);
    maker.AddInput("Offsets", "From send_keys.").Type(DataType::kInt32);
    maker.AddInput("Order", "From send_keys.").Type(DataType::kInt32);
    maker.AddInput("Owned", "As for return_rows.").Kinds({VarKind::kSelectedRows});
    maker.AddOutput("Merged", "The whole batch's gradient for the keys of Owned.");
  }

  void Run(KernelContext& context) {
    SelectedRows& merged = context.OutputVar(0).rows();
    merged.BorrowKeys(context.InputVar(5).rows());
    cpu::SumGroups({Post(context, kAtSender, kAtOwner), merged.width()},
                   context.Input(3).data<int32_t>(), context.Input(4).data<int32_t>(),
                   merged.size(), merged.values());
  }
};

HEDGEROW_REGISTER_OPERATOR("sort_by_owner", SortByOwner);
HEDGEROW_REGISTER_KERNEL("sort_by_owner", kCpu, int64_t, &SortByOwner::Run);
HEDGEROW_REGISTER_OPERATOR("send_keys", SendKeys);
HEDGEROW_REGISTER_KERNEL("send_keys", kCpu, int64_t, &SendKeys::Run);
HEDGEROW_REGISTER_OPERATOR("return_rows", ReturnRows);
HEDGEROW_REGISTER_KERNEL("return_rows", kCpu, float, &ReturnRows::Run);
HEDGEROW_REGISTER_OPERATOR("send_gradient", SendGradient);
HEDGEROW_REGISTER_KERNEL("send_gradient", kCpu, float, &SendGradient::Run);

}  // namespace
}  // namespace hedgerow
