#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "data/source.h"
#include "framework/io/file_system.h"

// Decodes what hedgerow-parquet writes; see parquet_wire.h. The helper may have met a damaged file,
// so none of its bytes is trusted. Messages name the stream.
namespace hedgerow {

struct ParquetColumn {
  std::string name;
  // Empty if its values can be read.
  std::string unreadable_type;
};

struct ParquetContents {
  std::vector<ParquetColumn> columns;
  int64_t rows = 0;
};

ParquetContents ReadParquetContents(std::unique_ptr<ReadableFile> stream);

// Where one cell of each record goes.
struct ParquetTarget {
  std::string name;
  // Or ColumnIndex::kNone, for the row's `others`.
  int source = 0;
  // In the file, from 1.
  int32_t column = 0;
};

// The file's rows and bytes serve only for the reader's position.
std::unique_ptr<RecordReader> ReadParquetRows(std::unique_ptr<ReadableFile> stream,
                                              std::vector<ParquetTarget> targets, int64_t file_rows,
                                              int64_t file_bytes);

}  // namespace hedgerow
