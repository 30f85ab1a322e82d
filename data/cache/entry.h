#pragma once

#include <cstdint>
#include <string>

#include "data/formats/format.h"

namespace hedgerow {

// Where the cache keeps one use of one data file, and what must hold for that to be valid.
class CacheEntry {
 public:
  // Looks at the data file as it is now. The request has features, which were made with `options`.
  CacheEntry(const FileRequest& request, const ReadOptions& options);

  const std::string& file() const { return file_; }
  // It depends only on the file's path and on its use, so a new state replaces the old.
  const std::string& folder() const { return folder_; }
  std::string path() const { return JoinPath(folder_, "examples"); }
  // Changes with anything that could change the packed records.
  uint64_t key() const { return key_; }
  // A hash of the path as the user gave it, since cached notes quote that. It is never 0.
  uint64_t spelling() const;

  const FileInfo& file_info() const { return info_; }
  bool IsFileUnchanged() const;

 private:
  FileSystem* file_system_;
  std::string file_;
  FileInfo info_;
  std::string folder_;
  uint64_t key_;
};

}  // namespace hedgerow
