#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// All file I/O goes through here, so that tests can fail any call or drop unsynced writes.
// Failures name the path and the system's reason. Those of reading are InputErrors; those of
// changing something are Errors.
namespace hedgerow {

// A regular file or a pipe. It stays readable if its name is removed.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  // For messages: the path, or "standard input".
  virtual const std::string& name() const = 0;
  // In bytes. Only a regular file has a size.
  virtual std::optional<int64_t> Size() const = 0;

  // Reads the next bytes and returns their number. A pipe may give fewer than were asked for; only
  // the end gives 0.
  virtual int64_t Read(std::span<char> out) = 0;
  // Waits up to that long for a pipe to have bytes or to end, and says whether it did.
  virtual bool WaitReadable(int /*milliseconds*/) { return true; }
  // Fills `out`, or refuses a file that ends too soon. Safe from several threads.
  virtual void ReadAt(int64_t offset, std::span<char> out) const = 0;
};

class WritableFile {
 public:
  virtual ~WritableFile() = default;

  // Writes all of the bytes. Safe from several threads, for ranges that do not overlap. A pipe
  // takes them in the order of the calls.
  virtual void WriteAt(int64_t offset, std::string_view bytes) = 0;
  // Says that the file will come to this size, which makes the writes quicker. It is only advice.
  virtual void Reserve(int64_t /*bytes*/) {}
  // Makes the contents survive a power cut. The name needs SyncDirectory too.
  virtual void Sync() = 0;
};

// Held until this object or its process ends.
class FolderLock {
 public:
  virtual ~FolderLock() = default;
};

// Which file a path leads to, and when that last changed.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  // In nanoseconds since 1970. A program can set the first, but not the second.
  int64_t modified = 0;
  int64_t changed = 0;

  bool operator==(const FileStamp&) const = default;
};

// Who may read a file, beside its owner.
struct Readers {
  bool everyone = true;
  // If not everyone may read the file, the group that may, if any.
  std::optional<uint32_t> group = std::nullopt;

  // Intersects the two sets of readers.
  Readers& operator&=(const Readers& other);
};

struct FileInfo {
  enum class Kind : uint8_t { kMissing, kFile, kFolder, kOther };

  Kind kind = Kind::kMissing;
  // Of a kFile, in bytes.
  int64_t size = 0;
  // The path itself is a symbolic link; the other fields describe its target.
  bool is_link = false;
  // Of a kFile.
  FileStamp stamp = {};
  // Of a kFile or a kFolder.
  Readers readers = {};
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Refuses a folder.
  virtual std::unique_ptr<ReadableFile> Open(const std::string& path) = 0;
  virtual std::unique_ptr<ReadableFile> OpenStandardInput() = 0;
  virtual FileInfo Stat(const std::string& path) = 0;
  // The names in a folder, sorted by their bytes.
  virtual std::vector<std::string> List(const std::string& folder) = 0;

  // Empties a file that exists.
  virtual std::unique_ptr<WritableFile> Create(const std::string& path) = 0;
  // Replaces `to` atomically.
  virtual void Rename(const std::string& from, const std::string& to) = 0;
  // Removes a file, a symbolic link or an empty folder.
  virtual void Remove(const std::string& path) = 0;
  // The parent must exist. Returns false if the name is taken.
  virtual bool MakeDirectory(const std::string& path) = 0;
  // Makes the names in a folder survive a power cut.
  virtual void SyncDirectory(const std::string& folder) = 0;
  // Takes all rights to a file or a folder from those who are not among `readers`.
  virtual void Restrict(const std::string& /*path*/, const Readers& /*readers*/) {}
  // Returns null if the folder is already locked.
  virtual std::unique_ptr<FolderLock> Lock(const std::string& folder) = 0;
};

FileSystem& LocalFileSystem();

// Refuses a file or a pipe of more than `limit` bytes, without reading on to its end.
std::string ReadWholeFile(FileSystem& files, const std::string& path, int64_t limit);

// Waits until the file system's clock has moved past `stamp`, so that any later change to the file
// changes its stamp.
void AwaitNextTick(const FileStamp& stamp);

std::string JoinPath(std::string_view folder, std::string_view name);

}  // namespace hedgerow
