#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "executor/state/model.h"
#include "framework/checkpoint/model_writer.h"
#include "jobs/export/dense_rounding.h"

namespace hedgerow {

struct ExportedTable {
  std::string name;
  int64_t width;
  RowPrecision precision;
};

struct ExportResult {
  SaveResult saved;
  // Of all tables, without their parts.
  int64_t rows = 0;
  int64_t rows_written = 0;
  int64_t rows_removed = 0;
  // What was asked for, and what each table and part got.
  RowPrecision precision = RowPrecision::kFp32;
  std::vector<ExportedTable> tables = {};
  // Set if INT8 was asked for.
  std::optional<RoundedLayers> layers = {};
};

// Reads the option `precision`. Nothing for "".
std::optional<RowPrecision> ExportPrecision(const std::string& name);

// Writes what scoring needs of a model: no optimizer state, counts, ages or waiting keys, and of a
// CTR table only the rows that pass its filters.
//
// A delta is found by comparing the model with what the folder already holds, and goes by delta
// scores only if that is the model's own last export. So it is right whatever happened in between:
// a crash, a rollback, an edit, or an export to another folder. Rows are compared as they are
// encoded, and an export at another precision than the folder's is a full one.
class Exporter {
 public:
  // Locks the folder. The precisions are by default those of the export which it holds.
  Exporter(FileSystem& files, std::string folder, SaveOptions options,
           std::optional<RowPrecision> precision, std::optional<bool> int8_layers = {});

  // Refuses a folder that holds a model, or the exports of another `daily` model than this one,
  // which may yet be `about_to_have_days`. Export calls it; call it sooner to fail before any work.
  void RequireRoom(const proto::Manifest& manifest, bool about_to_have_days = false);
  // Limits who may read a folder's first export. Later exports keep the folder's permissions.
  void Restrict(const Readers& readers);
  void RememberKeep() { writer_.RememberKeep(); }

  // `manifest` is the model's. For a model with a CTR table or with days, this notes the export
  // there and resets any delta scores; save the model afterwards, to keep both.
  ExportResult Export(proto::Manifest& manifest, Model& model, const Attachments& side_tables = {});

  // Exports a saved model whose tables count no labels, and which `load` loads: whole, or with only
  // some keys. If the folder's head was made from an earlier state of its chain, only the keys that
  // have changed since are read, of both. The bytes written are the same either way.
  using Loader = FunctionRef<std::unique_ptr<Model>(const KeySelection* only)>;
  ExportResult Export(proto::Manifest manifest, const SavedModel& saved, Loader load,
                      const Attachments& side_tables = {});

  // Whether the folder holds a readable export of a model at that step, and at this precision, and
  // the model has not been edited since. It must have the same side tables too.
  bool IsUpToDate(const proto::Manifest& manifest, uint64_t step,
                  const Attachments& side_tables) const;

 private:
  bool HasModel() const;
  // Whether this rank finds an export of that step, at this precision, with those tables.
  bool Holds(uint64_t step, const Attachments& side_tables) const;
  // Fills `served` from the folder's head and returns its id, if a delta can follow that.
  std::optional<uint64_t> LoadParent(const Scope& live, Scope& served);
  // Nothing if the model's deltas do not tell what has changed since the folder's head.
  std::optional<ExportResult> ExportChanges(proto::Manifest& manifest, const SavedModel& saved,
                                            Loader load, const Attachments& side_tables);
  // Makes `served` equal to the model, and saves it. It holds the state `parent` less the
  // `unloaded` rows, or else nothing.
  ExportResult Write(proto::Manifest& manifest, Model& model, const Attachments& side_tables,
                     Scope& served, std::optional<uint64_t> parent,
                     const checkpoint::RowCounts& unloaded = {});

  FileSystem* files_;
  std::string folder_;
  SaveOptions options_;
  RowPrecision precision_;
  bool int8_layers_;
  ModelWriter writer_;
};

}  // namespace hedgerow
