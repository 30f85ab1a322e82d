#include <algorithm>
#include <cmath>

#include "data/feed.h"
#include "framework/base/text.h"
#include "framework/pruning/sparse_parameter.h"
#include "framework/table/shard.h"

namespace hedgerow {
namespace {

// Writes the array that starts at `next`, and moves past it.
template <typename T>
void AppendArray(std::string& out, std::span<const int64_t> extents, const T*& next) {
  if (extents.empty()) {
    const T value = *next++;
    if (std::isfinite(value)) {
      AppendTo(out, value);
    } else {
      out += "null";
    }
    return;
  }
  out += '[';
  for (int64_t i = 0; i < extents[0]; ++i) {
    if (i > 0) out += ", ";
    AppendArray(out, extents.subspan(1), next);
  }
  out += ']';
}

template <typename T>
void AppendElements(std::string& out, std::span<const int64_t> extents, const T* elements) {
  AppendArray(out, extents, elements);
}

void AppendTensor(std::string& out, const LoDTensor& tensor) {
  switch (tensor.dtype()) {
    case DataType::kFp32:
      return AppendElements(out, tensor.shape().dims(), tensor.data());
    case DataType::kInt64:
      return AppendElements(out, tensor.shape().dims(), tensor.data<int64_t>());
    case DataType::kInt32:
      return AppendElements(out, tensor.shape().dims(), tensor.data<int32_t>());
  }
}

void AppendRows(std::string& out, std::span<const uint64_t> keys, int64_t width,
                const float* values) {
  const std::array<int64_t, 2> extents = {std::ssize(keys), width};
  out += "{\"keys\": ";
  AppendElements(out, std::span(extents).first(1), reinterpret_cast<const int64_t*>(keys.data()));
  out += ", \"values\": ";
  AppendElements(out, extents, values);
  out += '}';
}

void AppendTable(std::string& out, const Table& table) {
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
  AppendRows(out, keys, table.width(), values.data());
}

}  // namespace

void AppendJson(std::string& out, const Variable& variable) {
  switch (variable.kind()) {
    case VarKind::kTensor:
      return AppendTensor(
          out, variable.is_parameter() ? DenseValue(variable.parameter()) : variable.tensor());
    case VarKind::kSelectedRows:
      return AppendRows(out, variable.rows().keys(), variable.rows().width(),
                        variable.rows().values());
    case VarKind::kTable:
      return AppendTable(out, variable.table());
  }
}

}  // namespace hedgerow
