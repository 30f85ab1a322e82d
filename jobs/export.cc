#include "executor/program/program_io.h"
#include "framework/base/error.h"
#include "framework/io/json.h"
#include "jobs/export/serving_export.h"
#include "jobs/logs/trained_files.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/folder_checks.h"
#include "tools/cli/open_model.h"
#include "tools/cli/output.h"
#include "tools/cli/report.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
namespace {

void Export(const Operands& operands) {
  const std::string& path = operands[0];
  const std::optional<RowPrecision> precision = PrecisionFlag();
  FileSystem& files = LocalFileSystem();
  // Only an export that changes the model needs its lock, so others may run beside training.
  std::optional<ModelWriter> writer;
  // One generation, named by itself, never changes.
  if (CountsLabels(SavedModel(files, path).manifest().program()) &&
      SavedModel::Exists(files, path)) {
    writer.emplace(files, path, SaveOptions{.deltas = FLAGS_deltas});
  }
  const SavedModel saved(files, path);
  proto::Manifest manifest = saved.manifest();
  Require(!manifest.serving(), path, " is a serving export already");
  RequireApart(path, FLAGS_out);
  Exporter exporter(files, FLAGS_out, SaveFlags(), precision);
  exporter.RequireRoom(manifest);
  exporter.Restrict(checkpoint::ReadersOfModel(files, path));
  CompileOptions options;
  if (manifest.has_schema()) options.data = MetaOf(manifest.schema());
  Model model(BuildGraph(ProgramOf(manifest.program(), path, RepeatedFlag("set")), options),
              manifest.seed());
  LoadModel(saved, SavedModel::Parts::kAll, model);
  model.run() = saved.run();

  const ExportResult result = exporter.Export(manifest, model);
  if (writer) {
    writer->ContinueFrom(saved);
    writer->Save(manifest, model.run(), model.scope(), SaveKind::kSameState);
  }
  if (!FLAGS_json) return Print(ExportText(result) + "\n");
  JsonObject tables;
  for (const ExportedTable& table : result.tables) {
    tables.Add(table.name, JsonObject()
                               .Add("precision", NameOf(table.precision))
                               .Add("weight_bytes", WeightBytes(table.precision, table.width)));
  }
  Print(JsonObject()
            .Add("generation", result.saved.generation)
            .Add("delta", result.saved.delta)
            .Add("bytes", result.saved.bytes)
            .Add("keys", result.rows)
            .Add("written", result.rows_written)
            .Add("removed", result.rows_removed)
            .Add("tables", tables)
            .Line());
}

HEDGEROW_COMMAND(Group::kModels, "export", {"MODEL"},
                 "Write what serving needs of a model, in full or as a delta.",
                 "export model --out=serving --deltas=6", {"out"},
                 {"precision", "deltas", "keep", "overwrite", "json", "set", "plugin", "threads",
                  "load_missing_parameter_strategy"},
                 &Export);

}  // namespace
}  // namespace hedgerow::cli
