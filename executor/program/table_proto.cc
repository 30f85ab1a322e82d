#include <algorithm>

#include "executor/program/program_proto.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "framework/table/ctr_rows.h"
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

// The bound keeps every score a finite FP32 number.
double ScoreSetting(const char* name, double value) {
  constexpr double kMost = 1e18;
  Require(value >= 0 && value <= kMost, name, " is ", value, ", but must be from 0 to ", kMost);
  return value;
}

void ReadVectors(const proto::CtrDesc& message, CtrOptions& ctr) {
  Require(!message.has_embedx_dim() || message.slot_dims().empty(),
          "`ctr` takes embedx_dim or slot_dims, but not both");
  Require(message.slot_dims_size() <= limits::kOperators, message.slot_dims_size(),
          " slot_dims are past the limit of ", limits::kOperators);
  ctr.embedx_dim = InRange("embedx_dim", message.embedx_dim(), 1, limits::kTableWidth);
  for (const int64_t width : message.slot_dims()) {
    ctr.slot_dims.push_back(InRange("one of slot_dims", width, 0, limits::kTableWidth));
  }
  Require(!ctr.PartWidths().empty(), "slot_dims are all 0, but some slot must have vectors");
  ctr.embedx_initializer = ReadComponent(message.embedx_initializer(), "");
  ctr.embedx_optimizer = ReadComponent(message.embedx_optimizer(), "");
}

CtrOptions ReadCtr(const proto::CtrDesc& message) {
  const double decay = message.show_click_decay_rate();
  Require(decay > 0 && decay <= 1, "show_click_decay_rate is ", decay,
          ", but must be above 0 and at most 1");
  CtrOptions ctr{
      .nonclk_coeff = ScoreSetting("nonclk_coeff", message.nonclk_coeff()),
      .click_coeff = ScoreSetting("click_coeff", message.click_coeff()),
      .embedx_threshold = ScoreSetting("embedx_threshold", message.embedx_threshold()),
      .show_click_decay_rate = decay,
      .delete_threshold = ScoreSetting("delete_threshold", message.delete_threshold()),
      .delete_after_unseen_days = InRange(
          "delete_after_unseen_days", message.delete_after_unseen_days(), 0, KeyStats::kLastDay),
      .base_threshold = ScoreSetting("base_threshold", message.base_threshold()),
      .delta_threshold = ScoreSetting("delta_threshold", message.delta_threshold()),
      .delta_keep_days =
          InRange("delta_keep_days", message.delta_keep_days(), 0, KeyStats::kLastDay)};
  ReadVectors(message, ctr);
  return ctr;
}

void WriteCtr(const CtrOptions& ctr, proto::CtrDesc& message) {
  using Desc = proto::CtrDesc;
  // A field that has not been set reads as its default.
  const auto write = [&](auto value, auto unset, auto set) {
    if (value != unset) (message.*set)(value);
  };
  write(ctr.embedx_dim, message.embedx_dim(), &Desc::set_embedx_dim);
  write(ctr.embedx_threshold, message.embedx_threshold(), &Desc::set_embedx_threshold);
  write(ctr.nonclk_coeff, message.nonclk_coeff(), &Desc::set_nonclk_coeff);
  write(ctr.click_coeff, message.click_coeff(), &Desc::set_click_coeff);
  write(ctr.show_click_decay_rate, message.show_click_decay_rate(),
        &Desc::set_show_click_decay_rate);
  write(ctr.delete_threshold, message.delete_threshold(), &Desc::set_delete_threshold);
  write(ctr.delete_after_unseen_days, message.delete_after_unseen_days(),
        &Desc::set_delete_after_unseen_days);
  write(ctr.base_threshold, message.base_threshold(), &Desc::set_base_threshold);
  write(ctr.delta_keep_days, message.delta_keep_days(), &Desc::set_delta_keep_days);
  write(ctr.delta_threshold, message.delta_threshold(), &Desc::set_delta_threshold);
  for (const int64_t width : ctr.slot_dims) message.add_slot_dims(width);
  const auto is_set = [](const ComponentDesc& desc) {
    return !desc.type.empty() || !desc.attrs.list().empty();
  };
  if (is_set(ctr.embedx_initializer)) {
    WriteComponent(ctr.embedx_initializer, *message.mutable_embedx_initializer());
  }
  if (is_set(ctr.embedx_optimizer)) {
    WriteComponent(ctr.embedx_optimizer, *message.mutable_embedx_optimizer());
  }
}

}  // namespace

TableOptions ReadTable(const proto::TableDesc& message) {
  TableOptions table;
  table.shards = InRange("shards", message.shards(), 1, limits::kTableShards);
  table.admission = ReadEntry(message.entry());
  if (message.has_shrink_days())
    table.shrink_days = InRange("shrink_days", message.shrink_days(), 1, KeyStats::kLastDay);
  if (message.has_ctr()) {
    Require(!message.has_shrink_days() || !message.ctr().has_delete_after_unseen_days(),
            "a table takes shrink_days or delete_after_unseen_days, but not both");
    table.ctr = std::make_shared<const CtrOptions>(ReadCtr(message.ctr()));
  }
  table.counts_labels = message.counts_labels();
  Require(!table.counts_labels || !message.has_ctr(),
          "a table takes counts_labels or `ctr`, but not both");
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
  if (table.ctr != nullptr) WriteCtr(*table.ctr, *message.mutable_ctr());
  if (table.counts_labels) message.set_counts_labels(true);
  if (table.max_keys != 0) message.set_max_keys(table.max_keys);
  if (table.max_bytes != 0) message.set_max_bytes(table.max_bytes);
  if (table.evict_by != defaults.evict_by)
    message.set_evict_by(EvictionOrders()[static_cast<size_t>(table.evict_by)]);
}

}  // namespace hedgerow
