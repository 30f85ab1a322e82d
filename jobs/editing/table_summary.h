#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/table/ctr_rows.h"
#include "framework/table/table.h"

namespace hedgerow {

// The keys whose value lies in [least, most].
struct HistogramBin {
  int64_t least = 0;
  int64_t most = 0;
  int64_t rows = 0;
  int64_t waiting = 0;
};

struct TableSummary {
  // Rows and waiting keys.
  int64_t smallest_shard = 0;
  int64_t largest_shard = 0;
  // Those that are not empty among the bins 0, 1, 2-3, 4-7 and so on.
  std::vector<HistogramBin> counts = {};
  std::vector<HistogramBin> days_unseen = {};
};

TableSummary Summarize(const Table& table);

// What a table holds for one key.
struct KeyReport {
  enum class Status : uint8_t { kAbsent, kWaiting, kRow };
  struct Slice {
    std::string name;
    std::vector<float> values;
  };

  Status status = Status::kAbsent;
  int64_t count = 0;
  int64_t days_unseen = 0;
  // As a lookup would read them.
  std::vector<float> weights = {};
  std::optional<CtrCounts> ctr = std::nullopt;
  // As it is stored.
  std::vector<Slice> state = {};
};

KeyReport ReportKey(const Table& table, uint64_t key);

}  // namespace hedgerow
