#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/formats/format.h"

namespace hedgerow {

// Named columns in memory, which are read as a CSV file with the same cells would be. Readers take
// it in place of a file system, with `file()` as their only file. It holds no bytes to open.
class MemoryTable : public FileSystem {
 public:
  virtual const std::vector<std::string>& names() const = 0;
  virtual int64_t rows() const = 0;
  // A cell's text, which may lie in `scratch`. It is called from several threads at once.
  virtual std::string_view Text(size_t column, int64_t row, std::string& scratch) const = 0;

  // Its size and its positions count rows.
  DataFile file() const { return {"columns", rows()}; }

 private:
  [[noreturn]] static void RefuseBytes();

  std::unique_ptr<ReadableFile> Open(const std::string& /*path*/) final { RefuseBytes(); }
  std::unique_ptr<ReadableFile> OpenStandardInput() final { RefuseBytes(); }
  FileInfo Stat(const std::string& /*path*/) final { RefuseBytes(); }
  std::vector<std::string> List(const std::string& /*folder*/) final { RefuseBytes(); }
  std::unique_ptr<WritableFile> Create(const std::string& /*path*/) final { RefuseBytes(); }
  void Rename(const std::string& /*from*/, const std::string& /*to*/) final { RefuseBytes(); }
  void Remove(const std::string& /*path*/) final { RefuseBytes(); }
  bool MakeDirectory(const std::string& /*path*/) final { RefuseBytes(); }
  void SyncDirectory(const std::string& /*folder*/) final { RefuseBytes(); }
  std::unique_ptr<FolderLock> Lock(const std::string& /*folder*/) final { RefuseBytes(); }
};

// Null unless the file system is a MemoryTable.
const DataFormat* FormatInMemory(const FileSystem& file_system);

}  // namespace hedgerow
