#pragma once

#include <string>
#include <vector>

#include "executor/data/file_list.h"

namespace hedgerow::cli {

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

  // Refuses a path that cannot be written, is protected, holds no text, or is already claimed.
  void ClaimFile(const char* flag, const std::string& path);
  // The same for a folder, which it makes with its parents.
  void ClaimFolder(const char* flag, const std::string& path) const;

 private:
  void RequireOutsideModels(const char* flag, const std::string& path) const;

  Protected protected_;
};

}  // namespace hedgerow::cli
