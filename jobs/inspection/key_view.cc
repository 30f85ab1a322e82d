#include "framework/io/json.h"
#include "framework/table/ctr_rows.h"
#include "framework/table/key_stats.h"
#include "jobs/editing/variables.h"
#include "jobs/inspection/model_view.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

using NamedValues = std::pair<std::string, std::vector<float>>;

const char* StatusOf(Slot slot) {
  if (slot.bits() == 0) return "absent";
  return slot.row() == nullptr ? "waiting" : "admitted";
}

// As a lookup would read them.
std::vector<float> WeightsOf(const Table& table, const float* row) {
  std::vector<float> weights(static_cast<size_t>(table.width()));
  table.ReadWeights(row, weights.data());
  return weights;
}

// Each slice, as it is stored.
std::vector<NamedValues> StateOfRow(const Table& table, const float* row) {
  std::vector<NamedValues> state;
  for (const StateSpec& spec : table.layout().states()) {
    const float* first = row + table.layout().OffsetOf(spec.name);
    state.emplace_back(spec.name, std::vector(first, first + spec.Floats(1, table.width())));
  }
  return state;
}

JsonObject WithRow(JsonObject json, const Table& table, const float* row) {
  JsonObject state;
  for (const auto& [name, values] : StateOfRow(table, row)) state.Add(name, values);
  if (HasCtrCounts(table)) {
    const CtrCounts counts = CtrCountsOf(table, row);
    json.Add("show", counts.show).Add("click", counts.click);
  }
  return json.Add("weights", WeightsOf(table, row)).Add("state", state);
}

JsonObject KeyInTableJson(const Scope& scope, const Table& table, uint64_t key) {
  const Slot slot = SlotOf(table, key);
  JsonObject json;
  json.Add("status", StatusOf(slot));
  if (slot.bits() == 0) return json;
  json.Add("count", SeenCount(slot.stats().count));
  json.Add("days_unseen", table.DaysUnseen(slot.stats()));
  if (slot.row() == nullptr) return json;
  json = WithRow(json, table, slot.row());
  if (table.parts().empty()) return json;
  JsonObject parts;
  for (const std::string& name : PartNames(scope, table)) {
    const Table& part = TableNamed(scope, name);
    if (const float* row = SlotOf(part, key).row()) parts.Add(name, WithRow({}, part, row));
  }
  return json.Add("parts", parts);
}

std::string RowText(const Table& table, const float* row) {
  std::vector<std::vector<std::string>> lines;
  const auto add = [&](const std::string& name, const std::vector<float>& values) {
    std::string numbers;
    for (const float value : values) numbers += StrCat(numbers.empty() ? "" : " ", value);
    lines.push_back({"", Printable(name), numbers});
  };
  add("weights", WeightsOf(table, row));
  if (HasCtrCounts(table)) {
    const CtrCounts counts = CtrCountsOf(table, row);
    add("shows, clicks", {counts.show, counts.click});
  }
  for (const auto& [name, values] : StateOfRow(table, row)) add(name, values);
  return FormatColumns(lines);
}

std::string KeyInTableText(const Scope& scope, const Table& table, uint64_t key) {
  const Slot slot = SlotOf(table, key);
  std::string text = StatusOf(slot);
  if (slot.bits() == 0) return text + "\n";
  text += StrCat(", count ", Grouped(SeenCount(slot.stats().count)), ", days unseen ",
                 table.DaysUnseen(slot.stats()), "\n");
  if (slot.row() == nullptr) return text;
  text += RowText(table, slot.row());
  for (const std::string& name : PartNames(scope, table)) {
    const Table& part = TableNamed(scope, name);
    const float* row = SlotOf(part, key).row();
    if (row != nullptr) text += StrCat("Its part ", Quoted{name}, "\n", RowText(part, row));
  }
  return text;
}

}  // namespace

std::string KeyJson(const Scope& scope, const std::vector<std::string>& tables, uint64_t key) {
  JsonObject found;
  for (const std::string& name : tables) {
    found.Add(name, KeyInTableJson(scope, TableNamed(scope, name), key));
  }
  return JsonObject().Add("key", key).Add("key_string", StrCat(key)).Add("tables", found).Line();
}

std::string KeyText(const Scope& scope, const std::vector<std::string>& tables, uint64_t key) {
  const auto as_signed = static_cast<int64_t>(key);
  std::string text = StrCat("Key ", key, as_signed < 0 ? StrCat(" (", as_signed, ")") : "", "\n");
  for (const std::string& name : tables) {
    text += StrCat("In ", Quoted{name}, ": ", KeyInTableText(scope, TableNamed(scope, name), key));
  }
  return text;
}

}  // namespace hedgerow::jobs
