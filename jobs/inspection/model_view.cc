#include "jobs/inspection/model_view.h"

#include <algorithm>
#include <array>
#include <bit>

#include "data/schema/schema_text.h"
#include "framework/io/json.h"
#include "framework/table/budget.h"
#include "framework/table/key_stats.h"
#include "framework/tensor/sparse_pattern.h"
#include "jobs/editing/variables.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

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
  // The bins that are not empty, out of 0, 1, 2-3, 4-7 and so on.
  std::vector<HistogramBin> counts = {};
  std::vector<HistogramBin> days_unseen = {};
};

class Histogram {
 public:
  void Add(uint32_t value, Slot slot) {
    HistogramBin& bin = bins_[std::bit_width(value)];
    ++(slot.row() != nullptr ? bin.rows : bin.waiting);
  }

  std::vector<HistogramBin> Filled() const {
    std::vector<HistogramBin> filled;
    int64_t end = 1;
    for (const HistogramBin& bin : bins_) {
      if (bin.rows + bin.waiting > 0) filled.push_back({end / 2, end - 1, bin.rows, bin.waiting});
      end *= 2;
    }
    return filled;
  }

 private:
  // One for each number of bits.
  std::array<HistogramBin, 33> bins_{};
};

TableSummary Summarize(const Table& table) {
  TableSummary summary{.smallest_shard = INT64_MAX};
  for (int64_t i = 0; i < table.shard_count(); ++i) {
    const int64_t keys = table.shard(i).rows() + table.shard(i).waiting();
    summary.smallest_shard = std::min(summary.smallest_shard, keys);
    summary.largest_shard = std::max(summary.largest_shard, keys);
  }
  Histogram counts;
  Histogram days_unseen;
  ForEachKey(table, [&](const Shard::Entry& entry) {
    counts.Add(SeenCount(entry.slot.stats().count), entry.slot);
    days_unseen.Add(table.DaysUnseen(entry.slot.stats()), entry.slot);
  });
  summary.counts = counts.Filled();
  summary.days_unseen = days_unseen.Filled();
  return summary;
}

using Lines = std::vector<std::vector<std::string>>;

const Parameter& ParameterOf(const ModelView& model, const proto::SavedParameter& saved) {
  return model.scope.variables().at(saved.name()).parameter();
}

int64_t BytesOf(const Parameter& parameter) {
  int64_t bytes = parameter.value().bytes();
  for (const Parameter::State& state : parameter.states()) bytes += state.values.bytes();
  if (const SparsePattern* pattern = parameter.pattern().get()) {
    bytes += (pattern->lines() + 1 + pattern->entries()) * int64_t{sizeof(int32_t)};
  }
  return bytes;
}

std::string FormOf(const Parameter& parameter) {
  return parameter.pattern() ? StrCat(parameter.pattern()->format()) : "dense";
}

std::vector<std::string> StateOf(const proto::SavedParameter& saved) {
  std::vector<std::string> names;
  for (const proto::StateSlice& slice : saved.state()) names.push_back(slice.name());
  return names;
}

std::vector<JsonObject> HistogramJson(const std::vector<HistogramBin>& bins) {
  std::vector<JsonObject> json;
  for (const HistogramBin& bin : bins) {
    json.emplace_back().Add("from", bin.least).Add("to", bin.most);
    json.back().Add("keys", bin.rows).Add("waiting", bin.waiting);
  }
  return json;
}

JsonObject PartJson(const Table& table) {
  return JsonObject()
      .Add("keys", table.rows())
      .Add("width", table.width())
      .Add("precision", NameOf(table.layout().precision()))
      .Add("weight_bytes", table.layout().weight_bytes())
      .Add("bytes", BudgetedBytes(table))
      .Add("state", NamesOf(table.layout().states()));
}

JsonObject TableJson(const Scope& scope, const Table& table) {
  const TableSummary summary = Summarize(table);
  JsonObject parts;
  for (const std::string& name : PartNames(scope, table)) {
    parts.Add(name, PartJson(TableNamed(scope, name)));
  }
  return PartJson(table)
      .Add("waiting", table.waiting())
      .Add("day", table.clock().day)
      .Add("day_ended", table.clock().day_ended)
      .Add("shards", table.shard_count())
      .Add("smallest_shard", summary.smallest_shard)
      .Add("largest_shard", summary.largest_shard)
      .Add("counts", HistogramJson(summary.counts))
      .Add("days_unseen", HistogramJson(summary.days_unseen))
      .Add("parts", parts);
}

std::vector<JsonObject> GenerationObjects(const std::vector<GenerationInfo>& generations) {
  std::vector<JsonObject> json;
  for (const GenerationInfo& kept : generations) {
    json.emplace_back().Add("generation", kept.number).Add("delta", kept.delta);
    json.back().Add("id", kept.id).Add("step", kept.step).Add("bytes", kept.bytes);
  }
  return json;
}

JsonObject PositionJson(const proto::Position& position) {
  return JsonObject()
      .Add("epoch", position.epoch() + 1)
      .Add("epochs", position.epochs())
      .Add("file", position.file_index() + 1)
      .Add("files", position.file_size())
      .Add("examples", position.examples());
}

std::string ListText(std::vector<std::string> names) {
  for (std::string& name : names) name = Printable(name);
  return names.empty() ? "-" : Join(names, ", ");
}

std::string HeadingText(const ModelView& model) {
  const proto::Manifest& manifest = model.manifest;
  std::string text = StrCat("Program ", Quoted{manifest.program().name()}, ", seed ",
                            manifest.seed(), ", after ", manifest.step(), " steps\n");
  if (manifest.serving()) text += "A serving export, which lacks what training needs\n";
  if (manifest.has_schema()) text += SchemaSummary(manifest.schema()) + "\n";
  if (manifest.has_position()) {
    const proto::Position& at = manifest.position();
    text += StrCat("Unfinished: stopped in epoch ", at.epoch() + 1, " of ", at.epochs(), ", after ",
                   Grouped(at.examples()), " examples of file ", at.file_index() + 1, " of ",
                   at.file_size(), "\n");
  }
  Lines lines = {{"generation", "kind", "step", "bytes on disk"}};
  for (const GenerationInfo& kept : model.generations) {
    lines.push_back({StrCat(kept.number), kept.delta ? "delta" : "full", StrCat(kept.step),
                     Grouped(kept.bytes)});
  }
  return StrCat(text, "\n", FormatColumns(lines));
}

std::string VariablesText(const ModelView& model) {
  Lines tables = {{"table", "width", "keys", "waiting", "bytes", "state", "weights"}};
  const auto add = [&](const char* indent, const std::string& name) {
    const Table& table = TableNamed(model.scope, name);
    tables.push_back({indent + Printable(name), StrCat(table.width()), Grouped(table.rows()),
                      Grouped(table.waiting()), Grouped(BudgetedBytes(table)),
                      ListText(NamesOf(table.layout().states())),
                      StrCat(NameOf(table.layout().precision()), ", ",
                             Grouped(table.layout().weight_bytes()), " bytes a row")});
  };
  for (const std::string& name : model.tables) {
    add("", name);
    for (const auto& part : PartNames(model.scope, TableNamed(model.scope, name))) add("  ", part);
  }
  Lines parameters = {{"parameter", "shape", "size", "nonzeros", "bytes", "state", "form"}};
  for (const proto::SavedParameter& saved : model.manifest.parameter()) {
    const Parameter& parameter = ParameterOf(model, saved);
    parameters.push_back(
        {Printable(saved.name()), StrCat(parameter.shape()), Grouped(parameter.shape().elements()),
         Grouped(static_cast<int64_t>(saved.nonzeros())), Grouped(BytesOf(parameter)),
         ListText(StateOf(saved)), FormOf(parameter)});
  }
  return (tables.size() > 1 ? "\n" + FormatColumns(tables) : "") +
         (parameters.size() > 1 ? "\n" + FormatColumns(parameters) : "");
}

void AddHistogram(const char* heading, const std::vector<HistogramBin>& bins, Lines& lines) {
  if (!bins.empty()) lines.push_back({"", heading, "keys", "waiting"});
  for (const HistogramBin& bin : bins) {
    lines.push_back({"", Grouped(bin.least) + (bin.most > bin.least ? "-" + Grouped(bin.most) : ""),
                     Grouped(bin.rows), Grouped(bin.waiting)});
  }
}

std::string TableText(const std::string& name, const Table& table) {
  const TableSummary summary = Summarize(table);
  Lines lines;
  AddHistogram("count", summary.counts, lines);
  AddHistogram("days unseen", summary.days_unseen, lines);
  return StrCat("\nTable ", Quoted{name}, ": day ", table.clock().day,
                table.clock().day_ended ? " has ended" : "", "; ", table.shard_count(),
                " shards of ", Grouped(summary.smallest_shard), " to ",
                Grouped(summary.largest_shard), " keys\n", FormatColumns(lines));
}

}  // namespace

std::string ModelJson(const ModelView& model) {
  const proto::Manifest& manifest = model.manifest;
  JsonObject tables;
  for (const std::string& name : model.tables) {
    tables.Add(name, TableJson(model.scope, TableNamed(model.scope, name)));
  }
  JsonObject parameters;
  for (const proto::SavedParameter& saved : manifest.parameter()) {
    const Parameter& parameter = ParameterOf(model, saved);
    parameters.Add(saved.name(), JsonObject()
                                     .Add("size", parameter.shape().elements())
                                     .Add("nonzeros", saved.nonzeros())
                                     .Add("shape", parameter.shape())
                                     .Add("form", FormOf(parameter))
                                     .Add("entries", parameter.value().size())
                                     .Add("bytes", BytesOf(parameter))
                                     .Add("state", StateOf(saved)));
  }
  JsonObject json;
  json.Add("name", manifest.program().name())
      .Add("seed", manifest.seed())
      .Add("step", manifest.step())
      .Add("serving", manifest.serving())
      .Add("generations", GenerationObjects(model.generations));
  if (manifest.has_position()) json.Add("position", PositionJson(manifest.position()));
  return json.Add("tables", tables).Add("params", parameters).Line();
}

std::string ModelText(const ModelView& model) {
  std::string text = HeadingText(model) + VariablesText(model);
  for (const std::string& name : model.tables)
    text += TableText(name, TableNamed(model.scope, name));
  return text;
}

}  // namespace hedgerow::jobs
