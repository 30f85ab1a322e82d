#pragma once

#include <string>

#include "executor/inspect/rows.h"
#include "framework/io/file_system.h"

namespace hedgerow {

// The folder that holds a path.
std::string FolderOf(const std::string& path);

// Writes the bytes that `produce` gives under another name, and then renames the file, so that a
// failure leaves whatever was there. Refuses to replace anything but a regular file.
void ReplaceFile(FileSystem& files, const std::string& path, FunctionRef<void(ByteSink)> produce);

}  // namespace hedgerow
