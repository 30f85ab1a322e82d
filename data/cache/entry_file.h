#pragma once

#include <memory>
#include <string>

#include "data/cache/block_queue.h"
#include "data/cache/entry.h"

// The file of a cache's entry: a header, and then blocks that each have one. No byte of it is used
// before its checksum has been found right.
namespace hedgerow {

// Null if the entry's file is sound, but for another key. Opening it, and any block, throws an
// Error if it is damaged.
std::unique_ptr<BlockSource> ReadEntry(FileSystem& file_system, const CacheEntry& entry);

// Writes under another name, which the next writer reuses if this one is killed.
class EntryWriter {
 public:
  // Removes the entry's old file. Null if another is writing that entry.
  static std::unique_ptr<EntryWriter> Start(FileSystem& file_system, const CacheEntry& entry);

  EntryWriter(FileSystem& file_system, CacheEntry entry, std::unique_ptr<FolderLock> lock);
  // Removes what is unfinished.
  ~EntryWriter();
  EntryWriter(const EntryWriter&) = delete;
  EntryWriter& operator=(const EntryWriter&) = delete;

  // The last block completes the entry, or is refused if the data file has changed meanwhile.
  void Append(const CacheBlock& block);

 private:
  void Commit();

  FileSystem* file_system_;
  CacheEntry entry_;
  std::unique_ptr<FolderLock> lock_;
  std::string partial_path_;
  std::unique_ptr<WritableFile> file_;
  int64_t size_;
  uint64_t last_seal_;
  bool has_notes_ = false;
};

}  // namespace hedgerow
