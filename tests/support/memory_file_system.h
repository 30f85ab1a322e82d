#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "framework/io/file_system.h"

namespace hedgerow::testing {

// A disk in memory that knows what has been synced. It has no links, pipes or "..", and renames
// only within a folder.
class MemoryFileSystem final : public FileSystem {
 public:
  MemoryFileSystem();

  // Called before each operation, of open files too. It may throw, or use this file system.
  std::function<void(const std::string& path)> before_call;
  // Read gives no more than this at a time, as a pipe may.
  int64_t most_read_bytes = INT64_MAX;

  // Gives the stamp of a file that is being changed. Without it, each change has a later one.
  std::function<int64_t()> clock;

  // The disk as a power cut might leave it now: the seed picks which unsynced changes survive, in
  // any combination. With seed 0, none does.
  std::unique_ptr<MemoryFileSystem> AfterPowerCut(uint64_t seed) const;

  std::unique_ptr<ReadableFile> Open(const std::string& path) override;
  std::unique_ptr<ReadableFile> OpenStandardInput() override;
  FileInfo Stat(const std::string& path) override;
  std::vector<std::string> List(const std::string& folder) override;
  std::unique_ptr<WritableFile> Create(const std::string& path) override;
  void Rename(const std::string& from, const std::string& to) override;
  void Remove(const std::string& path) override;
  bool MakeDirectory(const std::string& path) override;
  void SyncDirectory(const std::string& folder) override;
  std::unique_ptr<FolderLock> Lock(const std::string& folder) override;

 private:
  struct Node;
  class File;

  std::unique_lock<std::mutex> Enter(const std::string& path) const;
  // Find gives null for a missing path; Get refuses it.
  std::shared_ptr<Node> Find(const std::string& path) const;
  std::shared_ptr<Node> Get(const std::string& path) const;
  void Touch(Node& node) const;
  // A null node removes the name.
  void SetName(const std::string& path, std::shared_ptr<Node> node);

  mutable std::mutex mutex_;
  std::shared_ptr<Node> root_;
};

}  // namespace hedgerow::testing
