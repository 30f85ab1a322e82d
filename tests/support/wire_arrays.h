#pragma once

#include <string>
#include <vector>

// Arrays as hedgerow-parquet sends them; see data/formats/parquet_wire.h.
namespace hedgerow::testing {

// Three rows with a column of each layout.
std::string SampleWireBatch();

// Decodes a batch, and gives each row with its cells side by side.
std::vector<std::string> RowsOfWireBatch(std::string_view body, int64_t most_rows = 100);

}  // namespace hedgerow::testing
