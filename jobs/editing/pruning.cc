#include "jobs/editing/pruning.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "framework/base/error.h"
#include "framework/checkpoint/parameter_file.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/sparse_parameter.h"
#include "framework/update/lazy_rows.h"
#include "jobs/editing/variables.h"

namespace hedgerow {
namespace {

struct RankedRow {
  double magnitude;
  uint64_t key;
};

double SumOfSquares(const Table& table, const float* row, std::vector<float>& scratch) {
  if (row == nullptr) return 0;
  scratch.resize(static_cast<size_t>(table.width()));
  table.ReadWeights(row, scratch.data());
  double sum = 0;
  for (const double weight : scratch) sum += weight * weight;
  return sum;
}

double Magnitude(const Table& table, const Shard::Entry& entry, std::vector<float>& scratch) {
  double sum = SumOfSquares(table, entry.slot.row(), scratch);
  for (const Table* part : table.parts()) {
    sum += SumOfSquares(*part, SlotOf(*part, entry.key).row(), scratch);
  }
  return std::sqrt(sum);
}

// Adds the keys of all but the `keep` best rows.
void AddExcess(std::vector<RankedRow>& rows, int64_t keep, std::vector<uint64_t>& keys) {
  if (keep >= std::ssize(rows)) return;
  const auto first_dropped = rows.begin() + keep;
  std::ranges::nth_element(rows, first_dropped, [](const RankedRow& a, const RankedRow& b) {
    return a.magnitude != b.magnitude ? a.magnitude > b.magnitude : a.key < b.key;
  });
  for (auto row = first_dropped; row != rows.end(); ++row) keys.push_back(row->key);
}

bool IsStatic(const proto::Manifest& manifest, const std::string& name) {
  return std::ranges::any_of(manifest.program().var(), [&](const proto::VarDesc& var) {
    return var.name() == name && var.param().is_static();
  });
}

// One column is a network's output or a linear term: it is small, and all else may pass through it.
bool HasSeveralColumns(const proto::SavedParameter& saved) {
  const Shape shape = checkpoint::ShapeOf(saved);
  return shape.rank() >= 2 && shape.elements() > shape[0];
}

void RequirePrunable(const proto::Manifest& manifest, const std::string& name) {
  Require(!std::ranges::contains(manifest.table(), name, &proto::SavedTable::name), Quoted{name},
          " is a table, which loses whole rows and has no ratio");
  std::vector<std::string> known;
  for (const proto::SavedParameter& saved : manifest.parameter()) known.push_back(saved.name());
  if (!std::ranges::contains(known, name)) {
    Refuse("the model has no parameter ", Quoted{name}, Suggest(name, known));
  }
  Require(!IsStatic(manifest, name), Quoted{name}, " is static, so it cannot be pruned");
}

std::vector<Parameter*> ParametersOf(Scope& scope, std::span<const std::string> names) {
  std::vector<Parameter*> parameters;
  for (const std::string& name : names) parameters.push_back(&scope.Get(name).parameter());
  return parameters;
}

}  // namespace

Removal PruneRows(Table& table, const RowLimits& limits) {
  std::vector<uint64_t> doomed;
  std::vector<RankedRow> passed;
  std::vector<float> scratch;
  ForEachKey(table, [&](const Shard::Entry& entry) {
    // A count of 0 means that the row was imported, so min_count does not apply.
    const uint32_t count = entry.slot.stats().count;
    if (count > 0 && count < limits.min_count) return doomed.push_back(entry.key);
    if (entry.slot.row() == nullptr) return;
    const double magnitude = Magnitude(table, entry, scratch);
    if (magnitude < limits.min_magnitude) return doomed.push_back(entry.key);
    if (limits.max_rows) passed.push_back({magnitude, entry.key});
  });
  if (limits.max_rows) AddExcess(passed, *limits.max_rows, doomed);
  return table.Erase(doomed);
}

std::vector<std::string> ChooseWeights(const proto::Manifest& manifest,
                                       std::vector<std::string> names) {
  for (const std::string& name : names) RequirePrunable(manifest, name);
  if (names.empty()) {
    for (const proto::SavedParameter& saved : manifest.parameter()) {
      if (HasSeveralColumns(saved) && !IsStatic(manifest, saved.name())) {
        names.push_back(saved.name());
      }
    }
  }
  Require(!names.empty(),
          "the model has no matrix of several columns to prune; name any other parameter");
  std::ranges::sort(names);
  const auto repeated = std::ranges::adjacent_find(names);
  if (repeated != names.end()) Refuse(Quoted{*repeated}, " is named twice");
  return names;
}

void PruneWeights(Scope& scope, std::span<const std::string> names, double ratio) {
  const std::vector<Parameter*> parameters = ParametersOf(scope, names);
  PruneTogether(parameters, ratio);
  for (Parameter* parameter : parameters) NarrowPatternToMask(*parameter);
}

void TryPruning(Scope& scope, std::span<const std::string> names, double ratio,
                FunctionRef<void()> use) {
  const std::vector<Parameter*> parameters = ParametersOf(scope, names);
  std::vector<std::vector<float>> originals;
  for (Parameter* parameter : parameters) {
    SettleDecay(*parameter);
    const LoDTensor& value = parameter->value();
    originals.emplace_back(value.data(), value.data() + value.size());
    std::fill_n(parameter->AddState(MaskSpec()).values.data(), value.size(), 1.0F);
  }
  PruneTogether(parameters, ratio);
  use();
  for (size_t i = 0; i < parameters.size(); ++i) {
    std::ranges::copy(originals[i], parameters[i]->value().data());
  }
}

}  // namespace hedgerow
