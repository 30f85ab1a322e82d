// The jobs on a model's rows: `erase`, `shrink`, `import_rows` and `export_rows`.
#include "framework/checkpoint/erase_keys.h"
#include "framework/table/ageing.h"
#include "jobs/editing/keys.h"
#include "jobs/editing/replace_file.h"
#include "jobs/editing/row_files.h"
#include "jobs/editing/variables.h"
#include "jobs/inspection/save_text.h"
#include "jobs/interface/jobs.h"
#include "jobs/logs/trained_files.h"
#include "jobs/monitor/output_paths.h"
#include "jobs/setup/job.h"

namespace hedgerow::jobs {
namespace {

ModelEdit EditOf(const Job& job, const std::string& model, const EditOptions& options) {
  return {model, options.out, job.Saving(options.save)};
}

Report ReportOf(const Removals& removals) {
  return {RemovalsText(removals), RemovalsJson(removals).Line()};
}

void EmitRows(Job& job, const Variable& variable) {
  constexpr size_t kPieceBytes = size_t{1} << 16;
  Report piece;
  WriteTextRows(variable, [&](std::string_view line) {
    piece.text += line;
    if (piece.text.size() >= kPieceBytes) job.Emit(std::exchange(piece, {}));
  });
  job.Emit(piece);
}

constexpr char kNeedsKeys[] = "`erase` needs --keys=IDS, --text=COLUMN:TEXT or --from=FILE";

std::vector<uint64_t> KeysToErase(const EraseOptions& options, const proto::Manifest& manifest) {
  std::vector<uint64_t> keys;
  if (!options.from.empty()) keys = ReadKeyList(LocalFileSystem(), options.from);
  for (const std::string& key : options.keys)
    keys.push_back(WithContext("--keys", [&] { return ParseKey(key); }));
  if (!options.text.empty())
    keys.push_back(WithContext("--text", [&] { return KeyOfText(manifest, options.text); }));
  Require(!keys.empty(), kNeedsKeys);
  return keys;
}

void WarnOfCrosses(Job& job, const proto::DataSchema& schema) {
  for (const proto::DataSchema::Column& entry : schema.column()) {
    if (entry.cross().empty()) continue;
    return job.Warn(StrCat("Warning: crosses such as ", Quoted{entry.name()},
                           " have keys of their own, which stay."));
  }
}

}  // namespace

Report Erase(const std::string& model, const EraseOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    Require(!options.keys.empty() || !options.text.empty() || !options.from.empty(), kNeedsKeys);
    const SavedModel saved(LocalFileSystem(), model);
    const std::vector<uint64_t> keys = KeysToErase(options, saved.manifest());
    WarnOfCrosses(job, saved.manifest().schema());
    Scope layout;
    saved.CreateVariables(layout);
    const std::string& table = options.edit.table;
    Removals removals;
    for (const std::string& name : ChooseTables(layout, table)) removals.push_back({name, {}});
    ModelEdit edit = EditOf(job, model, options.edit);
    Removals side_rows;
    if (table.empty()) {
      edit.side_tables = [&](const proto::DataSchema& schema, Attachments& side_tables) {
        EraseSideRows(schema, keys, side_tables);
      };
      Attachments of_head = saved.LoadAttachments();
      const proto::DataSchema& schema = saved.manifest().schema();
      for (const int64_t rows : EraseSideRows(schema, keys, of_head)) {
        const std::string& key = schema.join(static_cast<int>(side_rows.size())).key();
        side_rows.emplace_back(StrCat("side table ", side_rows.size() + 1, " (", key, ")"),
                               Removal{.rows = rows});
      }
    }
    // Another folder needs a save, and so do the copies that deltas feed.
    if (edit.target() != model || edit.save.deltas > 0) {
      EditModel(LocalFileSystem(), edit, [&](const proto::Manifest& /*manifest*/, Scope& scope) {
        for (auto& [name, removal] : removals) removal = scope.Get(name).table().Erase(keys);
      });
    }
    std::map<std::string, Removal> lost =
        EraseKeysEverywhere(LocalFileSystem(), edit.target(), keys, table,
                            {edit.save.keep, edit.save.overwrite}, edit.side_tables);
    for (auto& [name, removal] : removals) removal += lost[name];
    removals.append_range(side_rows);
    job.Emit(ReportOf(removals));
  });
}

Report Shrink(const std::string& model, const ShrinkOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    ModelEdit edit = EditOf(job, model, options.edit);
    edit.with_options = true;
    Removals removals;
    EditModel(LocalFileSystem(), edit, [&](proto::Manifest& manifest, Scope& scope) {
      for (const std::string& name : ChooseTables(scope, options.edit.table)) {
        Table& table = scope.Get(name).table();
        if (!options.days && table.options().shrink_days == 0 && !table.options().ctr) continue;
        // The end of a day has decayed the counts, and so has an earlier shrink.
        const bool decayed =
            table.clock().day_ended || std::ranges::contains(manifest.decayed_table(), name);
        if (!decayed && table.options().ctr) manifest.add_decayed_table(name);
        const int64_t days = options.days.value_or(0);
        removals.emplace_back(name, decayed ? RemoveStaleKeys(table, days) : Shrink(table, days));
      }
      Require(!removals.empty(), "the program sets no shrink_days, so `shrink` needs --days=T");
    });
    job.Emit(ReportOf(removals));
  });
}

Report ImportRows(const std::string& model, const ImportRowsOptions& options,
                  const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    Require(!options.from.empty(), "`import_rows` needs --from");
    std::string name;
    ImportCounts counts;
    const auto put = [&](proto::Manifest& manifest, Scope& scope) {
      RememberData({{}}, manifest);
      name = ChooseVariable(scope, options.edit.table);
      counts = ImportRows(LocalFileSystem(), options.from, scope, name);
    };
    EditModel(LocalFileSystem(), EditOf(job, model, options.edit), put);
    job.Emit({StrCat("Added ", Grouped(counts.added), " rows to ", Quoted{name}, " and replaced ",
                     Grouped(counts.replaced), "\n"),
              JsonObject().Add("added", counts.added).Add("replaced", counts.replaced).Line()});
  });
}

Report ExportRows(const std::string& model, const ExportRowsOptions& options,
                  const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    const std::string& out = options.out;
    Require(!out.empty(), "`export_rows` needs --out");
    if (out != "-") {
      OutputPaths({.models = {model}}, options.overwrite).RequireOutsideModels("--out", out);
    }
    Scope scope = LoadVariables(SavedModel(LocalFileSystem(), model));
    const std::string name = ChooseVariable(scope, options.table);
    const Variable& variable = scope.Get(name);
    if (out == "-") return EmitRows(job, variable);
    if (!options.overwrite) RequireEarlierRows(scope, LocalFileSystem(), out);
    ExportRows(variable, LocalFileSystem(), out, PermissionsOfCopy(model));
    job.Say(StrCat("Wrote ", Grouped(RowCount(variable)), " rows of ", Quoted{name}, " to ",
                   Printable(out)));
  });
}

}  // namespace hedgerow::jobs
