#include "tests/support/ctr_runner.h"

#include "framework/base/text.h"

namespace hedgerow::testing {
namespace {

float* Locate(const Table& table, uint64_t key) {
  RowLocations found;
  table.Find({&key, 1}, found, nullptr);
  return found.rows[0];
}

std::vector<float> WeightsOf(const Table& table, const float* row) {
  std::vector<float> weights(table.width());
  table.ReadWeights(row, weights.data());
  return weights;
}

}  // namespace

CtrExamples Shown(int64_t key, int shows, int clicks, float gradient) {
  CtrExamples examples(shows, {0, {{key}}, gradient});
  for (int i = 0; i < clicks; ++i) examples[i].label = 1;
  return examples;
}

std::string CtrProgram::Text() const {
  return StrCat(R"(var { name: "emb" type: SELECTED_ROWS param { )", param, " } table { ", table,
                " ctr { ", ctr, R"( } } }
      var { name: "ids" dtype: INT64 shape: [-1] lod_level: 2 }
      var { name: "label" shape: [-1] }
      var { name: "slopes" shape: [-1, )",
                3 + width, R"(] }
      op { type: "ctr_lookup" input: ["emb", "ids", "label"] output: "rows" )",
                lookup, R"( }
      op { type: "mul" input: ["rows", "slopes"] output: "terms" }
      op { type: "reduce_sum" input: "terms" output: "loss" }
      train { loss: "loss" }
      )");
}

std::string CtrProgram::Feed(const CtrExamples& examples) const {
  std::vector<float> labels;
  std::vector<int64_t> ids;
  std::vector<std::vector<size_t>> lod = {{0}, {0}};
  std::vector<std::vector<float>> slopes;
  for (const Example& example : examples) {
    labels.push_back(example.label);
    // The counts are given gradients too, which they must ignore.
    std::vector<float> slope = {7, 7};
    for (int i = 1; i <= 1 + width; ++i) slope.push_back(example.gradient * static_cast<float>(i));
    for (const std::vector<int64_t>& field : example.fields) {
      ids.append_range(field);
      lod[1].push_back(ids.size());
    }
    lod[0].push_back(lod[1].size() - 1);
    slopes.resize(ids.size(), slope);
  }
  return nlohmann::json{
      {"ids", {{"data", ids}, {"lod", lod}}}, {"label", labels}, {"slopes", slopes}}
      .dump();
}

float* CtrRunner::Row(uint64_t key) { return Locate(head(), key); }

std::vector<float> CtrRunner::Head(uint64_t key) {
  const float* row = Row(key);
  if (row == nullptr) return {};
  const CtrRows rows(head());
  return {rows.Counts(row).show, rows.Counts(row).click, rows.DeltaScore(row),
          WeightsOf(head(), row)[0]};
}

std::vector<float> CtrRunner::Vector(uint64_t key) {
  std::vector<float> all;
  for (const Table* part : head().parts()) {
    const float* row = Locate(*part, key);
    if (row == nullptr) continue;
    const std::vector<float> weights = WeightsOf(*part, row);
    all.append_range(weights);
  }
  return all;
}

}  // namespace hedgerow::testing
