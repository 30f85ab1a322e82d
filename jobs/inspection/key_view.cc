#include "jobs/inspection/key_view.h"

#include "framework/io/json.h"
#include "jobs/editing/table_summary.h"
#include "jobs/editing/variables.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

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
