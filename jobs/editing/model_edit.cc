#include "jobs/editing/model_edit.h"

#include "data/batch.h"
#include "executor/passes/compile.h"
#include "executor/program/program_io.h"
#include "executor/state/model.h"
#include "framework/base/error.h"
#include "jobs/editing/variables.h"

namespace hedgerow {
namespace {

Scope LoadWithOptions(const SavedModel& saved, const std::string& path) {
  const proto::Manifest& manifest = saved.manifest();
  Require(!manifest.serving(), path,
          ": this is a serving export; change the model that it came from, and export again");
  CompileOptions options;
  if (manifest.has_schema()) options.data = MetaOf(manifest.schema());
  Model model(Compile(ProgramOf(manifest.program(), path), options).graph, manifest.seed());
  saved.LoadInto(model.scope(), SavedModel::Parts::kAll);
  SettleParameters(model.scope());
  return std::move(model.scope());
}

}  // namespace

SaveResult EditModel(FileSystem& files, const ModelEdit& edit,
                     FunctionRef<void(proto::Manifest&, Scope&)> change) {
  // The writer would make it.
  Require(files.Stat(edit.from).kind != FileInfo::Kind::kMissing, edit.from,
          ": there is no such model folder");
  ModelWriter writer(files, edit.target(), edit.save);
  const SavedModel saved(files, edit.from);
  writer.ContinueFrom(saved.manifest().id());
  writer.RequireRoomFor(saved.manifest());
  writer.Restrict(checkpoint::ReadersOfModel(files, edit.from));
  Scope scope = edit.with_options ? LoadWithOptions(saved, edit.from) : LoadVariables(saved);
  proto::Manifest manifest = saved.manifest();
  change(manifest, scope);
  // An edit adds nothing to the delta scores, so the next export must not go by them.
  if (manifest.has_last_export()) manifest.mutable_last_export()->clear_id();
  return writer.Save(std::move(manifest), saved.run(), scope);
}

}  // namespace hedgerow
