// The jobs `import_legacy` and `export_legacy`.
#include "executor/program/program_proto.h"
#include "framework/io/json.h"
#include "jobs/editing/legacy_files.h"
#include "jobs/editing/replace_file.h"
#include "jobs/editing/variables.h"
#include "jobs/interface/jobs.h"
#include "jobs/monitor/output_paths.h"
#include "jobs/setup/data_setup.h"
#include "jobs/setup/model_state.h"
#include "jobs/setup/open_data.h"

namespace hedgerow::jobs {
namespace {

// The position of an option's value among its choices. The first is the default.
int Choice(const char* option, const std::string& value, const Names& choices) {
  if (value.empty()) return 0;
  const auto found = std::ranges::find(choices, value);
  Require(found != choices.end(), option, " is ", Quoted{value}, ", but must be one of ",
          Join(choices, ", "));
  return static_cast<int>(found - choices.begin());
}

LegacyFiles FilesAt(const std::string& path, const std::string& parameter,
                    const std::string& layout) {
  return {path, parameter,
          static_cast<LegacyFiles::Layout>(
              Choice("--layout", layout, {"auto", "dense", "csr", "csc"}))};
}

void FillTheRest(const Job& job, const LegacyFiles& source, const LegacyImport& imported,
                 Scope& scope) {
  for (auto& [name, variable] : scope.variables()) {
    if (std::ranges::contains(imported.loaded, name)) continue;
    // No legacy file holds a table.
    const MissingParameter strategy =
        variable.is_parameter() ? job.Missing() : MissingParameter::kRand;
    RequireMayBeMissing(variable, strategy,
                        StrCat(source.path, ": there is no file for ", Quoted{name},
                               Suggest(name, imported.ignored)));
    FillMissing(variable, strategy);
  }
}

LegacyImport ImportIntoProgram(Job& job, const std::string& path, const LegacyFiles& source,
                               const ImportLegacyOptions& options) {
  const Program program = ProgramChoice{path}.Read(options.set);
  Require(!options.out.empty(), "a model that is made from a program needs --out");
  proto::Manifest manifest;
  *manifest.mutable_program() = ToProto(program);
  CompileOptions compile;
  if (options.data) {
    const Dataset data = ListData(job, "--data", *options.data, {});
    *manifest.mutable_schema() = SchemaOfNewModel(RequestFor(data, {}, &program), nullptr);
    compile.data = MetaOf(manifest.schema());
  }
  Model model(BuildGraph(program, compile), job.ChooseSeed(options.seed));
  ModelWriter writer(LocalFileSystem(), options.out, job.Saving(options.save));
  LegacyImport imported = ImportLegacy(LocalFileSystem(), source, model.scope());
  FillTheRest(job, source, imported, model.scope());
  writer.Save(std::move(manifest), model.run(), model.scope());
  return imported;
}

LegacyImport ImportIntoModel(Job& job, const std::string& path, const LegacyFiles& source,
                             const ImportLegacyOptions& options) {
  RefuseGiven(
      {{"set", !options.set.empty()},
       {"data", options.data.has_value()},
       {"seed", options.seed.has_value()},
       {"load_missing_parameter_strategy", !job.run().load_missing_parameter_strategy.empty()}},
      StrCat("is for making a model from a program, and ", Quoted{path}, " is a folder"));
  LegacyImport imported;
  EditModel(LocalFileSystem(), {path, options.out, job.Saving(options.save)},
            [&](const proto::Manifest& /*manifest*/, Scope& scope) {
              imported = ImportLegacy(LocalFileSystem(), source, scope);
            });
  return imported;
}

void ReportImport(Job& job, const LegacyImport& imported) {
  for (const std::string& name : imported.masked) {
    job.Say(StrCat(Quoted{name}, " takes the pattern of its file as a pruning mask."));
  }
  for (const std::string& name : imported.unmasked) {
    job.Warn(StrCat(Quoted{name}, " loses its pruning mask, so training may regrow its zeros."));
  }
  JsonObject json;
  std::string text;
  const auto report = [&](const char* key, const char* heading, const Names& names) {
    json.Add(key, names);
    for (const std::string& name : names) text += StrCat(heading, Quoted{name}, "\n");
  };
  report("loaded", "Loaded ", imported.loaded);
  report("missing", "No file for ", imported.missing);
  report("ignored", "Ignored the file ", imported.ignored);
  job.Emit({text, json.Line()});
}

}  // namespace

Report ImportLegacy(const std::string& model_or_program, const std::string& path,
                    const ImportLegacyOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    const bool is_model = LocalFileSystem().Stat(model_or_program).kind == FileInfo::Kind::kFolder;
    const LegacyFiles source = FilesAt(path, options.parameter, options.layout);
    ReportImport(job, (is_model ? ImportIntoModel : ImportIntoProgram)(job, model_or_program,
                                                                       source, options));
  });
}

Report ExportLegacy(const std::string& model, const ExportLegacyOptions& options,
                    const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    FileSystem& files = LocalFileSystem();
    Require(!options.out.empty(), "`export_legacy` needs --out");
    const LegacyFiles target = FilesAt(options.out, options.parameter, options.layout);
    const auto precision =
        static_cast<Precision>(Choice("--precision", options.precision, {"fp32", "fp64"}));
    Require(target.path != "-", "legacy files cannot go to standard output");
    const std::string folder = target.parameter.empty() ? target.path : FolderOf(target.path);
    Require(
        files.Stat(folder).kind != FileInfo::Kind::kFolder || !SavedModel::Exists(files, folder),
        folder, ": this folder holds a model, and may hold nothing else");
    RequireApart(model, target.path);
    Scope scope = LoadVariables(SavedModel(files, model));
    const LegacyOptions legacy{precision, options.overwrite, PermissionsOfCopy(model)};
    for (const std::string& name : ExportLegacy(files, target, legacy, scope)) {
      job.Say(StrCat("Wrote ", Quoted{name}));
    }
  });
}

}  // namespace hedgerow::jobs
