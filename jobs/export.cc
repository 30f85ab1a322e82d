// The job `export`.
#include "executor/program/program_io.h"
#include "jobs/inspection/save_text.h"
#include "jobs/interface/jobs.h"
#include "jobs/logs/trained_files.h"
#include "jobs/model_jobs.h"
#include "jobs/monitor/output_paths.h"
#include "jobs/setup/joins.h"

namespace hedgerow::jobs {
namespace {

std::unique_ptr<Exporter> OpenExporter(const Job& job, const ModelState& model,
                                       const ExportOptions& options) {
  Require(!options.out.empty(), "`export` needs --out");
  Require(!model.manifest.serving(), model.Name(), " is a serving export already");
  if (model.saved) RequireApart(model.saved->path(), options.out);
  auto exporter = std::make_unique<Exporter>(
      LocalFileSystem(), options.out, job.Saving(options.save), ExportPrecision(options.precision),
      WantsInt8Layers(options.dense_precision));
  exporter->RequireRoom(model.manifest);
  exporter->Restrict(ReadersOfJoins(job) &= model.readers);
  return exporter;
}

// The job's own go into the export, and leave the model as it is.
Attachments TablesToExport(Job& job, const ModelState& model) {
  return AttachmentsOf(OpenJoins(job, model.manifest.schema(), model.SideTables()));
}

std::unique_ptr<Model> LoadToExport(Job& job, const ModelState& model, const Overrides& overrides,
                                    const KeySelection* only = nullptr) {
  CompileOptions compile;
  if (model.manifest.has_schema()) compile.data = MetaOf(model.manifest.schema());
  const Program program = ProgramOf(model.manifest.program(), model.Name(), overrides);
  return LoadModel(job, *model.saved, BuildGraph(program, compile), SavedModel::Parts::kAll, {},
                   only);
}

// The saved weights keep their delta scores, so the model must not note this export either.
ExportResult ExportUnchanged(Job& job, const ModelState& model, const Overrides& overrides,
                             Exporter& exporter, const Attachments& tables) {
  const auto load = [&](const KeySelection* only) {
    return LoadToExport(job, model, overrides, only);
  };
  if (!CountsLabels(model.manifest.program()))
    return exporter.Export(model.manifest, *model.saved, load, tables);
  proto::Manifest manifest = model.manifest;
  return exporter.Export(manifest, *load(nullptr), tables);
}

Report ReportOf(const ExportResult& result) {
  JsonObject tables;
  for (const ExportedTable& table : result.tables) {
    tables.Add(table.name, JsonObject()
                               .Add("precision", NameOf(table.precision))
                               .Add("weight_bytes", WeightBytes(table.precision, table.width)));
  }
  return {ExportText(result) + "\n", JsonObject()
                                         .Add("generation", result.saved.generation)
                                         .Add("delta", result.saved.delta)
                                         .Add("bytes", result.saved.bytes)
                                         .Add("keys", result.rows)
                                         .Add("written", result.rows_written)
                                         .Add("removed", result.rows_removed)
                                         .Add("tables", tables)
                                         .Add("dense_precision", result.layers ? "int8" : "fp32")
                                         .Line()};
}

}  // namespace

Report Export(const std::string& model, const ExportOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    FileSystem& files = LocalFileSystem();
    // Only an export that changes the model needs its lock, so others may run beside training.
    std::optional<ModelWriter> writer;
    // One generation, named by itself, never changes.
    if (CountsLabels(SavedModel(files, model).manifest().program()) &&
        SavedModel::Exists(files, model)) {
      writer.emplace(files, model, hedgerow::SaveOptions{.deltas = options.save.deltas});
    }
    ModelState state;
    state.Take(SavedModel(files, model));
    const auto exporter = OpenExporter(job, state, options);
    const Attachments tables = TablesToExport(job, state);
    if (!writer) {
      return job.Emit(ReportOf(ExportUnchanged(job, state, options.set, *exporter, tables)));
    }
    state.weights = LoadToExport(job, state, options.set);
    const ExportResult result = exporter->Export(state.manifest, *state.weights, tables);
    writer->ContinueFrom(state.saved->manifest().id());
    state.SaveWith(*writer, SaveKind::kSameState);
    job.Emit(ReportOf(result));
  });
}

Report Export(ModelState& model, const ExportOptions& options, const RunOptions& run) {
  model.RequireTrained();
  if (model.weights && !options.set.empty()) {
    return model.OnCopy(false, [&](auto& folder) { return Export(folder, options, run); });
  }
  return RunJob(options, run, [&](Job& job) {
    const auto exporter = OpenExporter(job, model, options);
    const Attachments tables = TablesToExport(job, model);
    if (model.weights)
      return job.Emit(ReportOf(exporter->Export(model.manifest, *model.weights, tables)));
    job.Emit(ReportOf(ExportUnchanged(job, model, options.set, *exporter, tables)));
  });
}

}  // namespace hedgerow::jobs
