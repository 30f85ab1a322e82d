#include "benchmarks/lookup/adagrad_check.h"

#include <cmath>

#include "framework/base/error.h"

namespace hedgerow::benchmark {
namespace {

// Far above rounding, and far below what one step changes.
constexpr double kWeightTolerance = TableTraining::kLearningRate / 100;
constexpr double kRelativeTolerance = 1e-3;

void ExpectClose(const std::string& what, double actual, double expected, double tolerance) {
  if (std::abs(actual - expected) <= tolerance) return;
  throw Error(StrCat(what, " holds ", actual, " where plain loops give ", expected));
}

}  // namespace

AdagradCheck::AdagradCheck(TableTraining& training, std::span<const uint64_t> ids)
    : training_(&training), ids_(ids) {
  for (const uint64_t key : ids.last(training.shape().ids_per_bag)) rows_[key] = Read(key);
}

void AdagradCheck::Verify() {
  const int64_t step_ids = training_->shape().ids();
  for (std::span<const uint64_t> rest = ids_; !rest.empty(); rest = rest.subspan(step_ids)) {
    if (std::ssize(rest) == step_ids) VerifyPooled();
    Step(rest.first(step_ids));
  }
  for (const auto& [key, expected] : rows_) {
    const Row actual = Read(key);
    const std::string what = StrCat("the row of key ", key);
    for (size_t i = 0; i < actual.weights.size(); ++i) {
      ExpectClose(what, actual.weights[i], expected.weights[i], kWeightTolerance);
      ExpectClose(what, actual.squares[i], expected.squares[i],
                  kRelativeTolerance * expected.squares[i]);
    }
  }
}

AdagradCheck::Row AdagradCheck::Read(uint64_t key) const {
  const Table& table = training_->table();
  RowLocations found;
  table.Find({&key, 1}, found, nullptr);
  const float* weights = found.rows[0];
  if (weights == nullptr) throw Error(StrCat("key ", key, " has no row"));
  const float* squares = weights + table.layout().OffsetOf("adagrad.accumulator");
  return {{weights, weights + table.width()}, {squares, squares + table.width()}};
}

void AdagradCheck::Step(std::span<const uint64_t> ids) {
  const BagShape& shape = training_->shape();
  std::map<uint64_t, std::vector<double>> gradients;
  for (int64_t i = 0; i < shape.ids(); ++i) {
    if (!rows_.contains(ids[i])) continue;
    std::vector<double>& sum = gradients.try_emplace(ids[i], shape.width).first->second;
    const float* of_bag = training_->gradient() + i / shape.ids_per_bag * shape.width;
    for (int64_t j = 0; j < shape.width; ++j) sum[j] += of_bag[j];
  }
  for (const auto& [key, gradient] : gradients) {
    Row& row = rows_.at(key);
    for (int64_t j = 0; j < shape.width; ++j) {
      row.squares[j] += gradient[j] * gradient[j];
      row.weights[j] -= TableTraining::kLearningRate * gradient[j] / std::sqrt(row.squares[j]);
    }
  }
}

void AdagradCheck::VerifyPooled() const {
  const BagShape& shape = training_->shape();
  const float* pooled = training_->pooled() + (shape.bags - 1) * shape.width;
  for (int64_t j = 0; j < shape.width; ++j) {
    double sum = 0;
    for (const uint64_t key : ids_.last(shape.ids_per_bag)) sum += rows_.at(key).weights[j];
    ExpectClose("the last pooled row", pooled[j], sum,
                kWeightTolerance * std::sqrt(shape.ids_per_bag));
  }
}

}  // namespace hedgerow::benchmark
