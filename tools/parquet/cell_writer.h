#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>

#include "tools/parquet/output.h"

namespace hedgerow::parquet_helper {

// Adds the cell of that row to the open frame.
using CellWriter = std::function<void(int64_t row, Output& output)>;

// Null unless the array holds single values or lists of them. It must outlive the result.
CellWriter CellWriterFor(const arrow::Array& array);

}  // namespace hedgerow::parquet_helper
