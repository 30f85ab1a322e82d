#pragma once

#include <string>

#include "framework/io/file_system.h"
#include "jobs/editing/rows.h"

// Rows as a NumPy array. A table is a structured array with the fields `key` and `weights`; a dense
// parameter is a plain array of its own shape.
namespace hedgerow {

void WriteNpyRows(const Variable& variable, ByteSink sink);

// Whether the array is of the type that WriteNpyRows gives for a table, or for that parameter.
bool HoldsNpyRows(FileSystem& files, const std::string& path, const Variable& variable);

// Reads rows that fit `variable`. Keys may be any integers of 32 or 64 bits, and weights float32
// or float64.
Rows ReadNpyRows(FileSystem& files, const std::string& path, const Variable& variable);

}  // namespace hedgerow
