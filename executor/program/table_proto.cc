#include "executor/program/table_proto.h"

#include <algorithm>

#include "framework/error.h"
#include "framework/limits.h"
#include "framework/table/key_stats.h"

namespace hedgerow {
namespace {

// In the order of EvictBy.
std::vector<std::string> EvictionOrders() { return {"age", "count", "score"}; }

int64_t InRange(const char* name, int64_t value, int64_t least, int64_t most) {
  Require(value >= least && value <= most, name, " is ", value, ", but must be from ", least,
          " to ", most);
  return value;
}

math::Admission ReadEntry(const proto::EntryDesc& message) {
  Require(!message.has_count_filter() || !message.has_probability(),
          "`entry` takes count_filter or probability, but not both");
  math::Admission admission;
  if (message.has_count_filter()) {
    admission.count_filter =
        static_cast<uint32_t>(InRange("count_filter", message.count_filter(), 0, UINT32_MAX));
  }
  if (message.has_probability()) {
    admission.probability = message.probability();
    Require(admission.probability >= 0 && admission.probability <= 1, "probability is ",
            admission.probability, ", but must be from 0 to 1");
  }
  return admission;
}

void ReadBudget(const proto::TableDesc& message, TableOptions& table) {
  if (message.has_max_keys())
    table.max_keys = InRange("max_keys", message.max_keys(), 1, INT64_MAX);
  if (message.has_max_bytes())
    table.max_bytes = InRange("max_bytes", message.max_bytes(), 1, INT64_MAX);
  Require(!message.has_evict_by() || message.has_max_keys() || message.has_max_bytes(),
          "evict_by needs max_keys or max_bytes");
  const std::vector<std::string> orders = EvictionOrders();
  const auto order = std::ranges::find(orders, message.evict_by());
  Require(order != orders.end(), "evict_by cannot be ", Quoted{message.evict_by()},
          Suggest(message.evict_by(), orders));
  table.evict_by = static_cast<EvictBy>(order - orders.begin());
  Require(table.evict_by != EvictBy::kScore || table.ctr != nullptr,
          "evict_by is 'score', but only a table with `ctr` has scores");
}

}  // namespace

TableOptions ReadTable(const proto::TableDesc& message) {
  TableOptions table;
  table.shards = InRange("shards", message.shards(), 1, limits::kTableShards);
  table.admission = ReadEntry(message.entry());
  if (message.has_shrink_days())
    table.shrink_days = InRange("shrink_days", message.shrink_days(), 1, KeyStats::kLastDay);
  ReadBudget(message, table);
  return table;
}

void WriteTable(const TableOptions& table, proto::TableDesc& message) {
  const TableOptions defaults;
  if (table.shards != defaults.shards) message.set_shards(table.shards);
  if (table.admission.count_filter != defaults.admission.count_filter) {
    message.mutable_entry()->set_count_filter(table.admission.count_filter);
  }
  if (table.admission.probability != defaults.admission.probability) {
    message.mutable_entry()->set_probability(table.admission.probability);
  }
  if (table.shrink_days != 0) message.set_shrink_days(table.shrink_days);
  if (table.max_keys != 0) message.set_max_keys(table.max_keys);
  if (table.max_bytes != 0) message.set_max_bytes(table.max_bytes);
  if (table.evict_by != defaults.evict_by)
    message.set_evict_by(EvictionOrders()[static_cast<size_t>(table.evict_by)]);
}

}  // namespace hedgerow
