#include "jobs/editing/variables.h"

#include <algorithm>

#include "data/batch.h"
#include "executor/passes/compile.h"
#include "executor/program/program_io.h"
#include "executor/state/model.h"
#include "framework/base/error.h"
#include "framework/table/ctr_rows.h"
#include "framework/update/lazy_rows.h"

namespace hedgerow {
namespace {

std::vector<std::string> NamesIf(const Scope& scope, FunctionRef<bool(const Variable&)> wanted) {
  std::vector<std::string> names;
  for (const auto& [name, variable] : scope.variables()) {
    if (wanted(variable)) names.push_back(name);
  }
  return names;
}

bool IsPartOf(const Variable& variable, const Table& head) {
  return !variable.is_parameter() && std::ranges::contains(head.parts(), &variable.table());
}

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

Scope LoadVariables(const SavedModel& saved) {
  Scope scope;
  saved.CreateVariables(scope);
  saved.LoadInto(scope, SavedModel::Parts::kAll);
  SettleParameters(scope);
  return scope;
}

void SettleParameters(Scope& scope) {
  for (auto& [name, variable] : scope.variables()) {
    if (variable.is_parameter()) SettleDecay(variable.parameter());
  }
}

std::vector<std::string> ChooseTables(const Scope& scope, const std::string& name) {
  std::vector<std::string> tables = NamesIf(scope, [](const Variable& variable) {
    return !variable.is_parameter() && !variable.table().is_part();
  });
  Require(!tables.empty(), "the model has no table");
  if (name.empty()) return tables;
  if (!std::ranges::contains(tables, name)) {
    Refuse("the model has no table ", Quoted{name}, Suggest(name, tables));
  }
  return {name};
}

std::string ChooseVariable(const Scope& scope, const std::string& name) {
  if (name.empty()) {
    const std::vector<std::string> tables = ChooseTables(scope, name);
    Require(tables.size() == 1,
            "the model has several tables, so name one with --table: ", Join(tables, ", "));
    return tables[0];
  }
  if (!scope.variables().contains(name)) {
    Refuse("the model has no table or parameter ", Quoted{name},
           Suggest(name, NamesIf(scope, [](const Variable& /*variable*/) { return true; })));
  }
  return name;
}

const Table& TableNamed(const Scope& scope, const std::string& name) {
  return scope.variables().at(name).table();
}

std::vector<std::string> PartNames(const Scope& scope, const Table& head) {
  return NamesIf(scope, [&](const Variable& variable) { return IsPartOf(variable, head); });
}

const Table* HeadOf(const Scope& scope, const Variable& variable) {
  for (const auto& [name, other] : scope.variables()) {
    if (!other.is_parameter() && IsPartOf(variable, other.table())) return &other.table();
  }
  return nullptr;
}

std::string DescribeShape(const Variable& variable) {
  if (variable.is_parameter()) return StrCat("a parameter of shape ", variable.parameter().shape());
  const Table& table = variable.table();
  if (HasCtrCounts(table)) return "a CTR table";
  return StrCat(table.is_part() ? "a part" : "a table", " of width ", table.width());
}

Slot SlotOf(const Table& table, uint64_t key) { return table.ShardOf(key).Find(key); }

void ForEachKey(const Table& table, FunctionRef<void(const Shard::Entry&)> visit) {
  for (int64_t i = 0; i < table.shard_count(); ++i) table.shard(i).ForEach(0, visit);
}

SaveResult EditModel(FileSystem& files, const ModelEdit& edit,
                     FunctionRef<void(proto::Manifest&, Scope&)> change) {
  // Checked first, because the writer would create a missing folder.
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
  Attachments side_tables = saved.LoadAttachments();
  if (edit.side_tables) edit.side_tables(manifest.schema(), side_tables);
  return writer.Save(std::move(manifest), saved.run(), scope, SaveKind::kState, side_tables);
}

}  // namespace hedgerow
