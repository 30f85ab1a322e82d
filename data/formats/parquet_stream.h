#pragma once

#include "data/columns/column_records.h"

// Decodes the replies of hedgerow-parquet; see parquet_wire.h. The helper may have met a damaged
// file, so none of its bytes is trusted, and garbled ones throw an Error. The results view the
// bytes.
namespace hedgerow {

struct ParquetContents {
  int64_t rows = 0;
  // They have no values.
  std::vector<TypedColumn> columns = {};
};

ParquetContents DecodeParquetContents(std::string_view body);
ColumnBatch DecodeParquetBatch(std::string_view body);

}  // namespace hedgerow
