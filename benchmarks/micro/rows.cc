// Kernels on the rows of a batch's distinct keys. An item is an id, or for an optimizer a row.
#include "benchmarks/micro/cases.h"
#include "framework/variable/selected_rows.h"
#include "kernels/cpu/fm.h"
#include "kernels/cpu/optimizer_update.h"
#include "kernels/cpu/pool.h"

namespace hedgerow::benchmark {
namespace {

// About the distinct keys in a batch of a Criteo log.
constexpr int64_t kDistinctRows = 8000;

// A bag for each example, as the fused operators see them.
struct PulledBags {
  explicit PulledBags(int64_t row_width) : width(row_width) {
    groups.Build(RandomIds(kDistinctRows, 1), std::nullopt);
    for (int64_t bag = 0; bag <= kExamples; ++bag) offsets[bag] = bag * kFields;
    cpu::MapItemsToBags(cpu::PoolMode::kSum, bags(), nullptr, bag_of.data(), nullptr);
  }

  cpu::Bags bags() const { return {offsets.data(), kExamples}; }
  cpu::Items items() const { return {rows.data(), width, groups.index()}; }
  int64_t distinct() const { return std::ssize(groups.keys()); }

  int64_t width;
  KeyGroups groups;
  std::vector<int64_t> offsets = std::vector<int64_t>(kExamples + 1);
  std::vector<int32_t> bag_of = std::vector<int32_t>(kBatchIds);
  std::vector<float> rows = RandomFloats(kDistinctRows * width, 2);
  std::vector<float> row_gradients = std::vector<float>(rows.size());
  // A row, and a number, for each bag.
  std::vector<float> sums = RandomFloats(kExamples * width, 3);
  std::vector<float> scores = RandomFloats(kExamples, 4);
};

void RowWidths(::benchmark::internal::Benchmark* cases) {
  cases->ArgName("width")->Arg(1)->Arg(16)->Arg(17)->Arg(64)->Arg(128);
}

void SumPool(State& state) {
  PulledBags batch(state.range(0));
  Repeat(state, kBatchIds,
         [&] { cpu::Pool(cpu::PoolMode::kSum, batch.items(), batch.bags(), batch.sums.data()); });
}
HEDGEROW_BENCHMARK(SumPool)->Apply(RowWidths);

// The gradient of pooling: each key sums the gradients of its bags.
void SumSegments(State& state) {
  PulledBags batch(state.range(0));
  Repeat(state, kBatchIds, [&] {
    cpu::SumGroups({batch.sums.data(), batch.width, batch.bag_of.data()}, batch.groups.offsets(),
                   batch.groups.order(), batch.distinct(), batch.row_gradients.data());
  });
}
HEDGEROW_BENCHMARK(SumSegments)->Apply(RowWidths);

void FmForward(State& state) {
  PulledBags batch(state.range(0));
  Repeat(state, kBatchIds, [&] {
    cpu::FmInteraction(batch.items(), batch.bags(), batch.scores.data(), batch.sums.data());
  });
}
HEDGEROW_BENCHMARK(FmForward)->ArgName("width")->Arg(16)->Arg(64);

void FmBackward(State& state) {
  PulledBags batch(state.range(0));
  const cpu::Occurrences occurrences{batch.groups.offsets(), batch.groups.order(),
                                     batch.bag_of.data(), batch.distinct()};
  Repeat(state, kBatchIds, [&] {
    cpu::FmRowsGrad(batch.rows.data(), batch.width, occurrences, batch.sums.data(),
                    batch.scores.data(), batch.row_gradients.data());
  });
}
HEDGEROW_BENCHMARK(FmBackward)->ArgName("width")->Arg(16)->Arg(64);

// On one thread, with rows that stay in the cache.
template <typename Step>
void Optimize(State& state) {
  constexpr int64_t kUpdatedRows = 256;
  constexpr int64_t kSlices = 1 + math::kMaxOptimizerSlices;
  const int64_t width = state.range(0);
  const std::vector<float> gradients = RandomFloats(kUpdatedRows * width, 1);
  std::vector<float> memory(kUpdatedRows * kSlices * width);
  std::vector<math::UpdateRow> rows(kUpdatedRows);
  for (int64_t i = 0; i < kUpdatedRows; ++i) {
    rows[i] = {&memory[i * kSlices * width], &gradients[i * width], {}};
    for (int64_t slice = 1; slice < kSlices; ++slice) {
      rows[i].state[slice - 1] = rows[i].weights + slice * width;
    }
  }
  Repeat(state, kUpdatedRows, [&] { cpu::Update(Step(), rows, width, 0.01F); });
}
using math::AdagradStep, math::AdamStep, math::FtrlStep, math::RowAdagradStep, math::SgdStep;
HEDGEROW_BENCHMARK(Optimize<SgdStep>)->ArgName("width")->Arg(16);
HEDGEROW_BENCHMARK(Optimize<AdagradStep>)->Apply(RowWidths);
HEDGEROW_BENCHMARK(Optimize<RowAdagradStep>)->ArgName("width")->Arg(16);
HEDGEROW_BENCHMARK(Optimize<AdamStep>)->ArgName("width")->Arg(16)->Arg(400);
HEDGEROW_BENCHMARK(Optimize<FtrlStep>)->ArgName("width")->Arg(1)->Arg(16);

}  // namespace
}  // namespace hedgerow::benchmark
