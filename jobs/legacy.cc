#include <gflags/gflags.h>

#include "executor/program/program_proto.h"
#include "framework/base/error.h"
#include "framework/io/json.h"
#include "jobs/editing/legacy_model.h"
#include "jobs/editing/replace_file.h"
#include "jobs/editing/variables.h"
#include "tools/cli/commands.h"
#include "tools/cli/editing.h"
#include "tools/cli/flags.h"
#include "tools/cli/folder_checks.h"
#include "tools/cli/open_model.h"
#include "tools/cli/output.h"
#include "tools/cli/schema_flags.h"
#include "tools/cli/setup.h"

DEFINE_string(parameter, "", "NAME: Only this parameter. The path is then a file, not a folder.");
DEFINE_string(layout, "auto",
              "NAME: The matrices' files: dense, csr, csc, or auto for each parameter's own form.");
DECLARE_string(precision);

namespace hedgerow::cli {
namespace {

// The position of a flag's value among its choices.
int Choice(const char* flag, const std::string& value, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, value);
  Require(found != choices.end(), flag, " is ", Quoted{value}, ", but must be one of ",
          Join(choices, ", "));
  return static_cast<int>(found - choices.begin());
}

LegacyFiles FilesAt(const std::string& path) {
  return {path, FLAGS_parameter,
          static_cast<LegacyFiles::Layout>(
              Choice("--layout", FLAGS_layout, {"auto", "dense", "csr", "csc"}))};
}

void FillTheRest(const LegacyFiles& source, const LegacyImport& imported, Scope& scope) {
  for (auto& [name, variable] : scope.variables()) {
    if (std::ranges::count(imported.loaded, name) > 0) continue;
    // No legacy file holds a table.
    const MissingParameter strategy =
        variable.is_parameter() ? MissingFlag() : MissingParameter::kRand;
    RequireMayBeMissing(variable, strategy,
                        StrCat(source.path, ": there is no file for ", Quoted{name},
                               Suggest(name, imported.ignored)));
    FillMissing(variable, strategy);
  }
}

LegacyImport ImportIntoProgram(const std::string& path, const LegacyFiles& source) {
  const Program program = ReadProgramFile(path);
  Require(!FLAGS_out.empty(), "a model that is made from a program needs --out");
  proto::Manifest manifest;
  *manifest.mutable_program() = ToProto(program);
  CompileOptions options;
  if (!FLAGS_data.empty()) {
    *manifest.mutable_schema() = OpenTrainingData("--data", FLAGS_data, program, nullptr).schema;
    options.data = MetaOf(manifest.schema());
  }
  Model model(BuildGraph(program, options), ChooseSeed());
  ModelWriter writer(LocalFileSystem(), FLAGS_out, SaveFlags());
  LegacyImport imported = ImportLegacy(LocalFileSystem(), source, model.scope());
  FillTheRest(source, imported, model.scope());
  writer.Save(std::move(manifest), model.run(), model.scope());
  return imported;
}

LegacyImport ImportIntoModel(const std::string& path, const LegacyFiles& source) {
  for (const char* flag : {"set", "data", "format", "seed", "load_missing_parameter_strategy"}) {
    Require(!WasGiven(flag), "--", flag, " is for making a model from a program, and ",
            Quoted{path}, " is a folder");
  }
  LegacyImport imported;
  EditModel(LocalFileSystem(), EditFlags(path),
            [&](const proto::Manifest& /*manifest*/, Scope& scope) {
              imported = ImportLegacy(LocalFileSystem(), source, scope);
            });
  return imported;
}

void ImportCommand(const Operands& operands) {
  const bool is_model = LocalFileSystem().Stat(operands[0]).kind == FileInfo::Kind::kFolder;
  const LegacyImport imported =
      (is_model ? ImportIntoModel : ImportIntoProgram)(operands[0], FilesAt(operands[1]));
  for (const std::string& name : imported.masked) {
    Note(StrCat(Quoted{name}, " takes the pattern of its file as a pruning mask."));
  }
  for (const std::string& name : imported.unmasked) {
    Note(StrCat(Quoted{name}, " loses its pruning mask, so training may regrow its zeros."));
  }
  JsonObject json;
  std::string text;
  const auto report = [&](const char* key, const char* heading,
                          const std::vector<std::string>& names) {
    json.Add(key, names);
    for (const std::string& name : names) text += StrCat(heading, Quoted{name}, "\n");
  };
  report("loaded", "Loaded ", imported.loaded);
  report("missing", "No file for ", imported.missing);
  report("ignored", "Ignored the file ", imported.ignored);
  Print(FLAGS_json ? json.Line() : text);
}

void ExportCommand(const Operands& operands) {
  FileSystem& files = LocalFileSystem();
  const LegacyFiles target = FilesAt(FLAGS_out);
  const auto precision = static_cast<Precision>(
      Choice("--precision", WasGiven("precision") ? FLAGS_precision : "fp32", {"fp32", "fp64"}));
  Require(target.path != "-", "legacy files cannot go to standard output");
  const std::string folder = target.parameter.empty() ? target.path : FolderOf(target.path);
  Require(files.Stat(folder).kind != FileInfo::Kind::kFolder || !SavedModel::Exists(files, folder),
          folder, ": this folder holds a model, and may hold nothing else");
  RequireApart(operands[0], target.path);
  Scope scope = LoadVariables(SavedModel(files, operands[0]));
  const LegacyOptions options{precision, FLAGS_overwrite, PermissionsOfCopy(operands[0])};
  for (const std::string& name : ExportLegacy(files, target, options, scope)) {
    Note(StrCat("Wrote ", Quoted{name}));
  }
}

HEDGEROW_COMMAND(Group::kModels, "import_legacy", {"MODEL|PROGRAM", "PATH"},
                 "Load legacy Paddle parameter files into a model, or make one from a program.",
                 "import_legacy net.pbtxt pass-00009 --out=net.model", {},
                 {"parameter", "layout", "out", "load_missing_parameter_strategy", "data", "format",
                  "seed", "set", "plugin", "keep", "deltas", "overwrite", "json", "threads"},
                 &ImportCommand);
HEDGEROW_COMMAND(Group::kModels, "export_legacy", {"MODEL"},
                 "Write a model's parameters as legacy Paddle parameter files.",
                 "export_legacy net.model --out=pass-00010", {"out"},
                 {"parameter", "layout", "precision", "overwrite", "threads"}, &ExportCommand);

}  // namespace
}  // namespace hedgerow::cli
