#include "executor/data/feed.h"
#include "framework/checkpoint/saved_model.h"
#include "framework/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {
namespace {

struct TableTotals {
  int64_t keys = 0;
  int64_t waiting = 0;
  int64_t bytes = 0;
};

TableTotals TotalsOf(const proto::SavedTable& table) {
  TableTotals totals;
  for (const proto::SavedTable::Shard& shard : table.shard()) {
    totals.keys += static_cast<int64_t>(shard.rows());
    totals.waiting += static_cast<int64_t>(shard.waiting());
    totals.bytes += static_cast<int64_t>(shard.segment().bytes());
  }
  return totals;
}

Shape ShapeOf(const proto::SavedParameter& parameter) {
  return Shape(std::span(parameter.shape().data(), static_cast<size_t>(parameter.shape_size())));
}

std::string JsonString(std::string_view text) {
  std::string json;
  AppendJsonString(json, text);
  return json;
}

std::string Json(const proto::Manifest& manifest) {
  std::vector<std::string> tables;
  for (const proto::SavedTable& table : manifest.table()) {
    const TableTotals totals = TotalsOf(table);
    tables.push_back(StrCat(JsonString(table.name()), R"(: {"keys": )", totals.keys,
                            R"(, "waiting": )", totals.waiting, R"(, "width": )", table.width(),
                            "}"));
  }
  std::vector<std::string> parameters;
  for (const proto::SavedParameter& parameter : manifest.parameter()) {
    const Shape shape = ShapeOf(parameter);
    parameters.push_back(StrCat(JsonString(parameter.name()), R"(: {"size": )", shape.elements(),
                                R"(, "nonzeros": )", parameter.nonzeros(), R"(, "shape": )", shape,
                                "}"));
  }
  return StrCat(R"({"name": )", JsonString(manifest.program().name()), R"(, "seed": )",
                manifest.seed(), R"(, "step": )", manifest.step(), R"(, "tables": {)",
                Join(tables, ", "), R"(}, "params": {)", Join(parameters, ", "), "}}\n");
}

template <typename Saved>
std::string StateNames(const Saved& variable) {
  std::vector<std::string> names;
  for (const proto::StateSlice& slice : variable.state()) names.push_back(Printable(slice.name()));
  return names.empty() ? "-" : Join(names, ", ");
}

std::string Text(const proto::Manifest& manifest) {
  std::string text = StrCat("Program ", Quoted{manifest.program().name()}, ", seed ",
                            manifest.seed(), ", after ", manifest.step(), " steps\n");
  std::vector<std::vector<std::string>> rows = {
      {"table", "width", "keys", "waiting", "bytes", "state"}};
  for (const proto::SavedTable& table : manifest.table()) {
    const TableTotals totals = TotalsOf(table);
    rows.push_back({Printable(table.name()), StrCat(table.width()), Grouped(totals.keys),
                    Grouped(totals.waiting), Grouped(totals.bytes), StateNames(table)});
  }
  if (rows.size() > 1) text += "\n" + FormatColumns(rows);
  rows = {{"parameter", "shape", "size", "nonzeros", "state"}};
  for (const proto::SavedParameter& parameter : manifest.parameter()) {
    const Shape shape = ShapeOf(parameter);
    rows.push_back({Printable(parameter.name()), StrCat(shape), Grouped(shape.elements()),
                    Grouped(static_cast<int64_t>(parameter.nonzeros())), StateNames(parameter)});
  }
  if (rows.size() > 1) text += "\n" + FormatColumns(rows);
  return text;
}

void Inspect(const Operands& operands) {
  const std::string& model_path = operands[0];
  const SavedModel saved(LocalFileSystem(), model_path);
  saved.Verify();
  Print(FLAGS_json ? Json(saved.manifest()) : Text(saved.manifest()));
}

HEDGEROW_COMMAND(Group::kModels, "inspect", {"MODEL"},
                 "Check a saved model, and list its tables and parameters.", "inspect fm.model", {},
                 {"json"}, &Inspect);

}  // namespace
}  // namespace hedgerow::cli
