#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "framework/io/file_system.h"
#include "framework/variable/variable.h"
#include "jobs/editing/rows.h"

// Files of rows: NumPy arrays if the name ends in .npy, and otherwise text.
namespace hedgerow {

// Whatever fails, the path holds its old contents or all of the new ones.
void ExportRows(const Variable& variable, FileSystem& files, const std::string& path,
                std::filesystem::perms most = std::filesystem::perms::all);

// Refuses a file that is neither empty nor like an earlier export of one of the variables.
void RequireEarlierRows(const Scope& scope, FileSystem& files, const std::string& path);

// Changes the variable of that name only if the whole file is good.
ImportCounts ImportRows(FileSystem& files, const std::string& path, Scope& scope,
                        const std::string& name);

// Writes a line for each row: its key and weights, with tabs, in the shortest exact digits.
void WriteTextRows(const Variable& variable, ByteSink sink);

// Reads a text file with a key on each line. Keys may repeat, and `-` is standard input.
std::vector<uint64_t> ReadKeyList(FileSystem& files, const std::string& path);

}  // namespace hedgerow
