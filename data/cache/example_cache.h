#pragma once

#include <memory>

#include "data/cache/block_queue.h"
#include "data/formats/format.h"

namespace hedgerow {

class CacheEntry;
class EntryWriter;

// The cache of parsed examples in FileOptions::cache, for one read of some files. It takes the
// place of a format's reader, so holdout and shuffling work as without it. A fault of the cache
// gives a note, and the file itself is read. With no folder it keeps nothing, but still lets all
// threads parse ahead of the reader, which then knows the bad lines.
class ExampleCache {
 public:
  // The options must outlive this object, and this object its readers.
  explicit ExampleCache(const ReadOptions& options);

  // A reader of packed records, which come from the file's entry or else are written to it. Null if
  // neither can be done.
  std::unique_ptr<RecordReader> Open(const FileRequest& request);

  // Parses or loads what a reader will soon need. Any thread may call it at any time.
  void Help() { tasks_.Help(); }

 private:
  class Records;

  // These two give null after noting why.
  std::unique_ptr<BlockSource> Load(FileSystem& file_system, const CacheEntry& entry) const;
  std::unique_ptr<EntryWriter> StartWriting(FileSystem& file_system, const CacheEntry& entry);
  void NoteDamage(const std::exception& error) const;
  void NoteUnwritten(const std::exception& error);

  const ReadOptions* options_;
  size_t slots_;
  bool has_noted_unwritten_ = false;
  TaskQueue tasks_;
};

}  // namespace hedgerow
