#pragma once

#include <cstdint>
#include <string>

#include "executor/model.h"
#include "framework/checkpoint/model_writer.h"

namespace hedgerow {

struct ExportResult {
  SaveResult saved;
  // Of all tables, without their parts.
  int64_t rows = 0;
  int64_t rows_written = 0;
  int64_t rows_removed = 0;
  // Whether it reset any delta score. The model must then be saved, to keep that.
  bool changed_model = false;
};

// Writes what scoring needs of a model: no optimizer state, counts, ages or waiting keys, and of a
// CTR table only the rows that pass its filters.
//
// A delta is found by comparing the model with what the folder already holds. So it is right
// whatever happened since the last export: a crash, a rollback, or an edit of the model.
class Exporter {
 public:
  // Locks the folder. Refuses one that holds a model which is not an export.
  Exporter(FileSystem& files, std::string folder, SaveOptions options);

  // `manifest` gives the program and the schema.
  ExportResult Export(const proto::Manifest& manifest, Model& model);

 private:
  FileSystem* files_;
  std::string folder_;
  SaveOptions options_;
  ModelWriter writer_;
};

}  // namespace hedgerow
