#include "framework/io/json.h"
#include "framework/table/ctr_rows.h"
#include "framework/table/key_stats.h"
#include "jobs/editing/variables.h"
#include "jobs/inspection/model_view.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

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

KeyReport ReportKey(const Table& table, uint64_t key) {
  const Slot slot = SlotOf(table, key);
  if (slot.bits() == 0) return {};
  KeyReport report{KeyReport::Status::kWaiting, SeenCount(slot.stats().count),
                   table.DaysUnseen(slot.stats())};
  const float* row = slot.row();
  if (row == nullptr) return report;
  report.status = KeyReport::Status::kRow;
  report.weights.resize(static_cast<size_t>(table.width()));
  table.ReadWeights(row, report.weights.data());
  if (HasCtrCounts(table)) report.ctr = CtrCountsOf(table, row);
  for (const StateSpec& spec : table.layout().states()) {
    const float* first = row + table.layout().OffsetOf(spec.name);
    report.state.push_back({spec.name, {first, first + spec.Floats(1, table.width())}});
  }
  return report;
}

using Status = KeyReport::Status;

const char* StatusName(Status status) {
  if (status == Status::kAbsent) return "absent";
  return status == Status::kWaiting ? "waiting" : "admitted";
}

JsonObject& AddRow(JsonObject& json, const KeyReport& report) {
  JsonObject state;
  for (const KeyReport::Slice& slice : report.state) state.Add(slice.name, slice.values);
  if (report.ctr) json.Add("show", report.ctr->show).Add("click", report.ctr->click);
  return json.Add("weights", report.weights).Add("state", state);
}

JsonObject KeyInTableJson(const Scope& scope, const Table& table, uint64_t key) {
  const KeyReport report = ReportKey(table, key);
  JsonObject json;
  json.Add("status", StatusName(report.status));
  if (report.status == Status::kAbsent) return json;
  json.Add("count", report.count).Add("days_unseen", report.days_unseen);
  if (report.status == Status::kWaiting) return json;
  AddRow(json, report);
  if (table.parts().empty()) return json;
  JsonObject parts;
  for (const std::string& name : PartNames(scope, table)) {
    const KeyReport part = ReportKey(TableNamed(scope, name), key);
    JsonObject row;
    if (part.status == Status::kRow) parts.Add(name, AddRow(row, part));
  }
  return json.Add("parts", parts);
}

std::string RowText(const KeyReport& report) {
  std::vector<std::vector<std::string>> lines;
  const auto add = [&](const std::string& name, const std::vector<float>& values) {
    std::string numbers;
    for (const float value : values) numbers += StrCat(numbers.empty() ? "" : " ", value);
    lines.push_back({"", Printable(name), numbers});
  };
  add("weights", report.weights);
  if (report.ctr) add("shows, clicks", {report.ctr->show, report.ctr->click});
  for (const KeyReport::Slice& slice : report.state) add(slice.name, slice.values);
  return FormatColumns(lines);
}

std::string KeyInTableText(const Scope& scope, const Table& table, uint64_t key) {
  const KeyReport report = ReportKey(table, key);
  std::string text = StatusName(report.status);
  if (report.status == Status::kAbsent) return text + "\n";
  text += StrCat(", count ", Grouped(report.count), ", days unseen ", report.days_unseen, "\n");
  if (report.status == Status::kWaiting) return text;
  text += RowText(report);
  for (const std::string& name : PartNames(scope, table)) {
    const KeyReport part = ReportKey(TableNamed(scope, name), key);
    if (part.status == Status::kRow) text += StrCat("Its part ", Quoted{name}, "\n", RowText(part));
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
