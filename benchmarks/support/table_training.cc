#include "benchmarks/support/table_training.h"

#include <numeric>

#include "benchmarks/support/timing.h"
#include "executor/program/program_io.h"
#include "framework/registry/initializer.h"
#include "kernels/cpu/random_fill.h"

namespace hedgerow::benchmark {
namespace {

Program BagProgram(int64_t width) {
  constexpr std::string_view kText = R"(
    var { name: "ids" dtype: INT64 shape: [-1] lod_level: 1 }
    var { name: "gradient" shape: [-1, WIDTH] }
    var { name: "table" type: SELECTED_ROWS shape: [-1, WIDTH]
          param { initializer { type: "uniform_random" min: -0.05 max: 0.05 } } }
    op { type: "lookup_sparse_table" input: ["table", "ids"] output: "rows" }
    op { type: "sequence_pool" input: "rows" output: "pooled" }
    op { type: "sequence_pool_grad" input: ["rows", "gradient"] output: "rows@GRAD" }
    op { type: "lookup_sparse_table_grad" input: ["table", "ids", "rows@GRAD"] output: "table@GRAD" }
    op { type: "adagrad" input: ["table", "table@GRAD"] attr { name: "learning_rate" f: RATE } })";
  std::string text(kText);
  for (const auto& [word, value] : {std::pair(std::string_view("WIDTH"), StrCat(width)),
                                    {"RATE", StrCat(TableTraining::kLearningRate)}}) {
    for (size_t at = 0; (at = text.find(word)) != std::string::npos;) {
      text.replace(at, word.size(), value);
    }
  }
  return ParseProgram(text, "the benchmark's program");
}

}  // namespace

TableTraining::TableTraining(BagShape shape)
    : shape_(shape),
      plan_(Compile(BagProgram(shape.width), {.fetches = {"pooled"}})),
      model_(plan_.graph, 1),
      table_(model_.tables().front()),
      executor_(plan_, model_),
      inputs_{StepInputs(plan_, model_), StepInputs(plan_, model_)} {
  gradient_.Resize({shape.bags, shape.width});
  cpu::FillUniform(math::RandomStream(2), 0.005F, 0.015F, gradient_.size(), gradient_.data());
  auto offsets = std::make_shared<std::vector<int64_t>>(shape.bags + 1);
  for (int64_t bag = 0; bag <= shape.bags; ++bag) (*offsets)[bag] = bag * shape.ids_per_bag;
  for (StepInputs& inputs : inputs_) {
    inputs.Feed("gradient")->tensor() = gradient_;
    LoDTensor& ids = inputs.Feed("ids")->tensor();
    ids.meta().lod = {};
    ids.meta().lod.Push({.offsets = offsets});
    ids.Resize({shape.ids()});
  }
}

void TableTraining::GrowTo(int64_t keys) {
  constexpr int64_t kKeysAtOnce = 16384;
  const RowSource source{table_->initializer(), VariableStream(model_.run().seed, "table")};
  std::vector<uint64_t> batch;
  RowLocations found;
  for (int64_t first = table_->rows(); first < keys; first += kKeysAtOnce) {
    batch.resize(std::min(kKeysAtOnce, keys - first));
    std::iota(batch.begin(), batch.end(), first);
    table_->FindOrInsert(batch, nullptr, source, found, nullptr);
  }
}

void TableTraining::Prepare(int64_t step, std::span<const uint64_t> ids) {
  StepInputs& inputs = inputs_[step % 2];
  std::ranges::copy(ids, inputs.Feed("ids")->tensor().data<uint64_t>());
  inputs.Prepare();
}

double TableTraining::TimeUniformStep() {
  const int64_t step = model_.run().step;
  const math::RandomStream random = math::RandomStream(3).Fork(step);
  const int64_t keys = table_->rows();
  std::vector<uint64_t> ids(shape_.ids());
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = math::ScaleToRange(random.Bits(i), keys);
  return SecondsFor([&] {
    Prepare(step, ids);
    Run(step);
  });
}

}  // namespace hedgerow::benchmark
