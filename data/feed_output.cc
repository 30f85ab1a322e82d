#include <algorithm>
#include <array>

#include "data/feed.h"
#include "framework/pruning/sparse_parameter.h"
#include "framework/table/shard.h"

namespace hedgerow {
namespace {

JsonObject& AddTensor(JsonObject& json, std::string_view name, const LoDTensor& tensor) {
  const std::span<const int64_t> extents = tensor.shape().dims();
  if (tensor.dtype() == DataType::kInt64)
    return json.Add(name, JsonTensor<int64_t>{extents, tensor.data<int64_t>()});
  if (tensor.dtype() == DataType::kInt32)
    return json.Add(name, JsonTensor<int32_t>{extents, tensor.data<int32_t>()});
  return json.Add(name, JsonTensor<float>{extents, tensor.data()});
}

JsonObject RowsJson(std::span<const uint64_t> keys, int64_t width, const float* values) {
  const std::array<int64_t, 2> extents = {std::ssize(keys), width};
  JsonObject json;
  json.Add("keys", std::vector<int64_t>(keys.begin(), keys.end()));
  json.Add("values", JsonTensor<float>{extents, values});
  return json;
}

JsonObject TableJson(const Table& table) {
  std::vector<uint64_t> keys;
  for (int64_t shard = 0; shard < table.shard_count(); ++shard) {
    for (const Shard::Entry& entry : table.shard(shard).SortedEntries()) {
      if (entry.slot.row() != nullptr) keys.push_back(entry.key);
    }
  }
  std::ranges::sort(keys, {}, [](uint64_t key) { return static_cast<int64_t>(key); });
  std::vector<float> values(keys.size() * table.width());
  RowLocations locations;
  table.Find(keys, locations, values.data());
  return RowsJson(keys, table.width(), values.data());
}

}  // namespace

JsonObject& AddVariable(JsonObject& json, std::string_view name, const Variable& variable) {
  if (variable.kind() == VarKind::kTable) return json.Add(name, TableJson(variable.table()));
  if (variable.kind() == VarKind::kSelectedRows) {
    const SelectedRows& rows = variable.rows();
    return json.Add(name, RowsJson(rows.keys(), rows.width(), rows.values()));
  }
  if (variable.is_parameter()) return AddTensor(json, name, DenseValue(variable.parameter()));
  return AddTensor(json, name, variable.tensor());
}

}  // namespace hedgerow
