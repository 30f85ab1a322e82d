#include "tests/operators/optimizer_programs.h"

#include "framework/base/text.h"

namespace hedgerow::testing {
namespace {

using Gradient = PlainRow::Gradient;

constexpr const char* kLinearLoss = R"(
  op { type: "mul" input: ["rows", "g"] output: "terms" }
  op { type: "reduce_sum" input: "terms" output: "loss" }
  train { loss: "loss" optimizer { )";

constexpr math::AdamStep kAdam{.beta1 = 0.7, .beta2 = 0.9, .epsilon = 0.01F};

}  // namespace

std::string DenseProgram(const std::string& optimizer, int width, double initial) {
  return StrCat(R"(var { name: "g" shape: [-1, )", width, R"(] }
    var { name: "rows" shape: [2, )",
                width, R"(]
          param { initializer { type: "fill_constant" value: )",
                initial, " } } }", kLinearLoss, optimizer, " } }");
}

std::string TableProgram(const std::string& optimizer, int width, double initial) {
  return StrCat(R"(var { name: "g" shape: [-1, )", width, R"(] }
    var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "table" type: SELECTED_ROWS shape: [-1, )",
                width, R"(]
          param { initializer { type: "fill_constant" value: )",
                initial, R"( } } }
    op { type: "lookup_sparse_table" input: ["table", "ids"] output: "rows" })",
                kLinearLoss, optimizer, " } }");
}

const std::vector<Rule>& Rules() {
  static const std::vector<Rule> rules = {
      {R"(type: "sgd")", [](PlainRow& x, Gradient g, double r) { x.Step(math::SgdStep{}, g, r); }},
      {.settings = R"(type: "sgd" momentum: 0.8 l1: 0.7 l2: 0.3)",
       .step = [](PlainRow& x, Gradient g,
                  double r) { x.Step(math::SgdStep{0.8F, 0.7F, 0.3F}, g, r); },
       .works_on_tables = false,
       .decays = false},
      {R"(type: "adagrad" initial_accumulator: 3 epsilon: 0.5)",
       [](PlainRow& x, Gradient g, double r) { x.Step(math::AdagradStep{0.5F}, g, r, 3); }},
      {R"(type: "row_adagrad")",
       [](PlainRow& x, Gradient g, double r) { x.Step(math::RowAdagradStep{3}, g, r); }},
      {R"(type: "row_adagrad" initial_accumulator: 0.5)",
       [](PlainRow& x, Gradient g, double r) { x.Step(math::RowAdagradStep{0.5F}, g, r); }},
      {R"(type: "adam" beta1: 0.7 beta2: 0.9 epsilon: 0.01)",
       [](PlainRow& x, Gradient g, double r) { x.Step(kAdam, g, r); }},
      {R"(type: "shared_adam" beta1: 0.7 beta2: 0.9 epsilon: 0.01)",
       [](PlainRow& x, Gradient g, double r) { x.Step(math::SharedAdamStep{kAdam}, g, r); }},
      {.settings = R"(type: "ftrl" beta: 0.5 l1: 4 l2: 2)",
       .step = [](PlainRow& x, Gradient g, double r) { x.Step(math::FtrlStep{0.5F, 4, 2}, g, r); },
       .decays = false}};
  return rules;
}

std::vector<float> RandomRow(math::RandomStream random, int width) {
  std::vector<float> row(width);
  for (int i = 0; i < width; ++i) row[i] = random.Uniform(i, -2, 2);
  return row;
}

SparseBatch RandomBatch(const std::vector<int64_t>& ids, math::RandomStream random, int width) {
  SparseBatch batch;
  std::vector<std::vector<float>> gradients;
  for (const int64_t key : ids) {
    gradients.push_back(RandomRow(random.Fork(gradients.size()), width));
    std::vector<float>& sum = batch.sums[key];
    sum.resize(width);
    for (int j = 0; j < width; ++j) sum[j] += gradients.back()[j];
  }
  batch.feed = nlohmann::json{{"ids", ids}, {"g", gradients}}.dump();
  return batch;
}

PlainRow& RowOf(PlainRows& rows, int64_t key, int width, float initial) {
  return rows.try_emplace(key, std::vector<float>(width, initial)).first->second;
}

std::vector<float> WeightsOf(const PlainRows& rows) {
  std::vector<float> weights;
  for (const auto& [key, row] : rows) {
    for (const double w : row.weights()) weights.push_back(static_cast<float>(w));
  }
  return weights;
}

}  // namespace hedgerow::testing
