#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/io/file_system.h"
#include "jobs/editing/rows.h"

// Rows as text: a line holds a key and then its weights. The path `-` is standard input.
namespace hedgerow {

// With tabs, and the shortest digits that give back each float.
void WriteTextRows(const Variable& variable, ByteSink sink);

// Whether the file begins just as WriteTextRows writes rows of the variable's width, and has there
// a key of the table, or all rows of the parameter.
bool HoldsTextRows(FileSystem& files, const std::string& path, const Variable& variable);

// Takes tabs, spaces, commas or semicolons, and skips headers, comments and blank lines.
Rows ReadTextRows(FileSystem& files, const std::string& path, int64_t width);

// The same kind of file with keys alone, which may repeat.
std::vector<uint64_t> ReadKeyList(FileSystem& files, const std::string& path);

}  // namespace hedgerow
