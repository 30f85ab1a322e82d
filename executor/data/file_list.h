#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/io/file_system.h"

namespace hedgerow {

inline constexpr std::string_view kStandardInputPath = "-";

struct DataFile {
  std::string path;
  // In bytes. Standard input and pipes have none.
  std::optional<int64_t> size;
};

// Expands a comma-separated list of files, folders, patterns and `-`, keeping its order. Folders
// and patterns give their files sorted by name, without those whose names start with '.' or '_'.
// Refuses an entry that gives no file.
std::vector<DataFile> ListDataFiles(FileSystem& file_system, std::string_view files);

// Tells a regular file from others by its size and by samples of its bytes, whatever its name.
// Frozen: saved models hold these numbers.
uint64_t Fingerprint(FileSystem& file_system, const DataFile& file);

}  // namespace hedgerow
