#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/file_list.h"

namespace hedgerow::cli {

// What a command writes to a file, and how the start of an earlier one shows it.
struct OutputKind {
  const char* flag;
  // As in "a log".
  const char* name;
  bool (*begins)(std::string_view start);
};

// Checks, before any work, where a command will write what is not a model. It changes no file.
class OutputPaths {
 public:
  // What the command reads or saves. Empty paths are ignored.
  struct Protected {
    std::vector<DataFile> data = {};
    std::vector<std::string> files = {};
    std::vector<std::string> models = {};
  };

  explicit OutputPaths(Protected paths);

  // Refuses a path that cannot be written, is protected or is already claimed, and without
  // --overwrite a file of another kind. Says whether it holds an earlier output of that kind.
  bool ClaimFile(const OutputKind& kind, const std::string& path);
  // The same for a folder, which it makes with its parents.
  void ClaimFolder(const char* flag, const std::string& path) const;
  void RequireOutsideModels(const char* flag, const std::string& path) const;

 private:
  Protected protected_;
};

}  // namespace hedgerow::cli
