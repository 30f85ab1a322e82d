#include "jobs/editing/rows.h"

#include <algorithm>

#include "framework/base/error.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/sparse_parameter.h"
#include "framework/table/key_stats.h"
#include "jobs/editing/variables.h"
#include "kernels/math/admission.h"

namespace hedgerow {
namespace {

void RequireRoomInPart(const Rows& rows, const Table& part, const Table& head) {
  for (const uint64_t key : rows.keys) {
    Require(SlotOf(head, key).row() != nullptr, "key ", key,
            " cannot have a vector, because its table has no row for it");
    for (const Table* other : head.parts()) {
      Require(other == &part || SlotOf(*other, key).row() == nullptr, "key ", key,
              " already has a vector of width ", other->width());
    }
  }
}

ImportCounts PutInTable(const Rows& rows, Table& table) {
  const RowPrecision precision = table.layout().precision();
  const auto weights_of = [&](size_t i) {
    return std::span(rows.weights).subspan(i * rows.width, rows.width);
  };
  for (size_t i = 0; i < rows.keys.size(); ++i)
    RequireEncodable(precision, weights_of(i), rows.keys[i]);
  ImportCounts counts;
  for (size_t i = 0; i < rows.keys.size(); ++i) {
    const uint64_t key = rows.keys[i];
    const Slot slot = SlotOf(table, key);
    const bool exists = slot.row() != nullptr;
    ++(exists ? counts.replaced : counts.added);
    const uint32_t day = exists ? slot.stats().day() : table.clock().day;
    const uint32_t count = math::AddCount(slot.stats().count, exists ? 0 : kUnknownCount);
    EncodeWeights(precision, weights_of(i), table.Put(key, count, day));
  }
  return counts;
}

void RequireFits(const Rows& rows, const Parameter& parameter) {
  const float* mask = FindMask(parameter);
  const float* weight = rows.weights.data();
  for (const uint64_t key : rows.keys) {
    Require(key < static_cast<uint64_t>(parameter.height()), "there is no row ", key,
            " in a parameter of shape ", parameter.value().shape());
    for (int64_t i = 0; i < rows.width && mask != nullptr; ++i, ++weight) {
      Require(*weight == 0 || mask[key * rows.width + i] != 0, "weight ", i + 1, " of row ", key,
              " is ", *weight, ", but it is pruned and must stay 0");
    }
  }
}

ImportCounts PutInParameter(const Rows& rows, Parameter& parameter) {
  RequireFits(rows, parameter);
  for (size_t i = 0; i < rows.keys.size(); ++i) {
    std::copy_n(rows.weights.data() + i * rows.width, rows.width,
                parameter.value().data() + rows.keys[i] * rows.width);
  }
  return {.replaced = std::ssize(rows.keys)};
}

// Edits a dense copy whose mask is the pattern, so a weight outside the pattern is refused.
ImportCounts PutInSparse(const Rows& rows, Parameter& parameter) {
  Parameter dense(parameter.pattern());
  dense.value().CopyElementsFrom(parameter.value());
  dense.AddState(MaskSpec());
  SetFormat(dense, std::nullopt);
  const ImportCounts counts = PutInParameter(rows, dense);
  parameter.pattern()->Gather(dense.value().data(), parameter.value().data());
  return counts;
}

}  // namespace

int64_t RowWidth(const Variable& variable) {
  if (!variable.is_parameter()) return variable.table().width();
  const int64_t size = variable.parameter().shape().elements();
  return size == 0 ? 0 : size / RowCount(variable);
}

int64_t RowCount(const Variable& variable) {
  return variable.is_parameter() ? Parameter::HeightOf(variable.parameter().shape())
                                 : variable.table().rows();
}

void ForEachRow(const Variable& variable,
                FunctionRef<void(uint64_t, std::span<const float>)> visit) {
  const auto width = static_cast<size_t>(RowWidth(variable));
  if (variable.is_parameter()) {
    const LoDTensor value = DenseValue(variable.parameter());
    for (int64_t row = 0; row < RowCount(variable); ++row) {
      visit(static_cast<uint64_t>(row), {value.data() + row * width, width});
    }
    return;
  }
  const Table& table = variable.table();
  std::vector<Shard::Entry> entries;
  entries.reserve(static_cast<size_t>(table.rows()));
  ForEachKey(table, [&](const Shard::Entry& entry) {
    if (entry.slot.row() != nullptr) entries.push_back(entry);
  });
  std::ranges::sort(entries, {}, &Shard::Entry::key);
  std::vector<float> weights(width);
  for (const Shard::Entry& entry : entries) {
    table.ReadWeights(entry.slot.row(), weights.data());
    visit(entry.key, weights);
  }
}

void ForEachRowOf(const Variable& variable, std::span<const uint64_t> keys,
                  FunctionRef<void(size_t, std::span<const float>)> visit) {
  const auto width = static_cast<size_t>(RowWidth(variable));
  if (variable.is_parameter()) {
    const LoDTensor value = DenseValue(variable.parameter());
    for (size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] >= static_cast<uint64_t>(RowCount(variable))) continue;
      visit(i, {value.data() + keys[i] * width, width});
    }
    return;
  }
  std::vector<float> weights(width);
  for (size_t i = 0; i < keys.size(); ++i) {
    const Slot slot = SlotOf(variable.table(), keys[i]);
    if (slot.row() == nullptr) continue;
    variable.table().ReadWeights(slot.row(), weights.data());
    visit(i, weights);
  }
}

void RequireDistinct(std::span<const uint64_t> keys, FunctionRef<std::string(size_t)> where) {
  std::vector<uint64_t> sorted(keys.begin(), keys.end());
  std::ranges::sort(sorted);
  const auto repeated = std::ranges::adjacent_find(sorted);
  if (repeated == sorted.end()) return;
  const auto first = std::ranges::find(keys, *repeated);
  const auto second = std::find(first + 1, keys.end(), *repeated);
  Refuse(where(second - keys.begin()), ": key ", *repeated, " is repeated from ",
         where(first - keys.begin()));
}

ImportCounts PutRows(const Rows& rows, Variable& variable, const Table* head) {
  if (variable.is_parameter()) {
    Parameter& parameter = variable.parameter();
    return parameter.pattern() ? PutInSparse(rows, parameter) : PutInParameter(rows, parameter);
  }
  if (head != nullptr) RequireRoomInPart(rows, variable.table(), *head);
  return PutInTable(rows, variable.table());
}

}  // namespace hedgerow
