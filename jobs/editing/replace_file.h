#pragma once

#include <filesystem>
#include <string>

#include "framework/io/file_system.h"
#include "jobs/editing/rows.h"

namespace hedgerow {

// The folder that holds a path.
std::string FolderOf(const std::string& path);

// The widest permissions for a copy of the folder's contents. Whoever cannot read the folder gets
// none.
std::filesystem::perms PermissionsOfCopy(const std::string& folder);

// Refuses to replace a file that is not empty, unless `is_own` recognises it. `kind` names what was
// expected, such as "a log".
void RequireOwnKind(FileSystem& files, const std::string& path, std::string_view kind,
                    FunctionRef<bool()> is_own);
// The first 4 KiB of the file, or all of a shorter one.
std::string StartOfFile(FileSystem& files, const std::string& path);

// Writes the bytes that `produce` gives under another name, and then renames the file, so that a
// failure leaves whatever was there. Refuses to replace anything but a regular file. The new file
// has no permission that `most` or the old one lacks.
void ReplaceFile(FileSystem& files, const std::string& path, std::filesystem::perms most,
                 FunctionRef<void(ByteSink)> produce);

}  // namespace hedgerow
