#pragma once

#include <filesystem>
#include <string>

#include "framework/io/file_system.h"
#include "framework/variable/scope.h"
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

}  // namespace hedgerow
