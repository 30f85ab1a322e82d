#include "jobs/inspection/save_text.h"

#include "framework/base/text.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

const char* KindOf(const GenerationInfo& generation) { return generation.delta ? "delta" : "full"; }

JsonObject RemovalJson(const Removal& removal) {
  return JsonObject().Add("removed_keys", removal.rows).Add("removed_waiting", removal.waiting);
}

}  // namespace

std::string DescribeGeneration(const GenerationInfo& generation) {
  return StrCat("generation ", generation.number, generation.delta ? " (a delta" : " (a full save",
                ", id ", generation.id, ", step ", generation.step, ")");
}

std::string GenerationsTable(const std::vector<GenerationInfo>& generations) {
  std::vector<std::vector<std::string>> rows = {
      {"generation", "kind", "id", "step", "run", "bytes"}};
  for (const GenerationInfo& one : generations) {
    rows.push_back({StrCat(one.number), KindOf(one), one.id, StrCat(one.step),
                    one.finished ? "finished" : "unfinished", Grouped(one.bytes)});
  }
  return FormatColumns(rows);
}

std::vector<JsonObject> GenerationsJson(const std::vector<GenerationInfo>& generations) {
  std::vector<JsonObject> objects;
  for (const GenerationInfo& one : generations) {
    objects.emplace_back()
        .Add("generation", one.number)
        .Add("kind", KindOf(one))
        .Add("id", one.id)
        .Add("parent", one.delta ? std::optional(one.parent) : std::nullopt)
        .Add("step", one.step)
        .Add("bytes", one.bytes);
  }
  return objects;
}

std::string SaveText(const SaveResult& saved) {
  return StrCat(Printable(saved.path), " (", saved.delta ? "a delta of " : "", Grouped(saved.bytes),
                " bytes)");
}

std::string ExportText(const ExportResult& result) {
  std::string text = StrCat("Exported ", SaveText(result.saved), ": ", Grouped(result.rows_written),
                            " rows written, ", Grouped(result.rows_removed), " removed, ",
                            Grouped(result.rows), " in all");
  if (result.layers) text += LayersText(*result.layers);
  if (result.precision == RowPrecision::kFp32) return text;
  for (const ExportedTable& table : result.tables) {
    text += StrCat("\n  ", Quoted{table.name}, ": ", NameOf(table.precision), ", ",
                   Grouped(WeightBytes(table.precision, table.width)),
                   " bytes of weights a row in place of ",
                   Grouped(WeightBytes(RowPrecision::kFp32, table.width)));
    if (table.precision == result.precision) continue;
    text += StrCat("; at a width of ", table.width, ", ", NameOf(result.precision),
                   " would be no smaller");
  }
  return text;
}

JsonObject RemovalsJson(const Removals& removals) {
  Removal total;
  JsonObject tables;
  for (const auto& [name, removal] : removals) {
    total += removal;
    tables.Add(name, RemovalJson(removal));
  }
  return RemovalJson(total).Add("tables", tables);
}

std::string RemovalsText(const Removals& removals) {
  std::string text;
  for (const auto& [name, removal] : removals) {
    text += StrCat("Removed ", RemovalText(removal), " from ", Quoted{name}, "\n");
  }
  return text;
}

std::string RemovalText(const Removal& removal) {
  return StrCat(Grouped(removal.rows), " rows and ", Grouped(removal.waiting), " waiting keys");
}

}  // namespace hedgerow::jobs
