#include "framework/io/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>
#include <thread>
#include <utility>

#include "framework/base/error.h"
#include "framework/io/unique_fd.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

template <typename Kind>
[[noreturn]] void Fail(const std::string& path, std::string_view action, int code = errno) {
  throw Kind(StrCat(path, ": cannot ", action, ": ", std::generic_category().message(code)));
}

// A reader holds all files of a chain of deltas open, and the usual soft limit is only 1024.
void AllowMoreOpenFiles() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

template <typename Kind>
UniqueFd OpenPath(const std::string& path, int flags, std::string_view action) {
  const auto call = [&] { return open(path.c_str(), flags | O_CLOEXEC, 0666); };
  int number = Retry(call);
  if (number < 0 && errno == EMFILE) {
    AllowMoreOpenFiles();
    number = Retry(call);
  }
  if (number < 0) Fail<Kind>(path, action);
  return UniqueFd(number);
}

// A time that is centuries away wraps round.
int64_t NanosecondsOf(const timespec& time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1000000000 + time.tv_nsec);
}

Readers ReadersOf(const struct stat& status) {
  if ((status.st_mode & S_IROTH) != 0) return {};
  return {false, (status.st_mode & S_IRGRP) != 0 ? std::optional(status.st_gid) : std::nullopt};
}

class LocalReadableFile final : public ReadableFile {
 public:
  LocalReadableFile(UniqueFd file, std::string name)
      : file_(std::move(file)), name_(std::move(name)) {
    struct stat status{};
    if (fstat(file_.get(), &status) != 0) Fail<InputError>(name_, "read");
    if (S_ISDIR(status.st_mode)) Fail<InputError>(name_, "read", EISDIR);
    if (S_ISREG(status.st_mode)) size_ = status.st_size;
  }

  const std::string& name() const override { return name_; }
  std::optional<int64_t> Size() const override { return size_; }

  int64_t Read(std::span<char> out) override {
    if (size_ && std::ssize(out) >= 2 * kTaskBytes) {
      const int64_t offset = lseek(file_.get(), 0, SEEK_CUR);
      const int64_t bytes = std::min(std::ssize(out), *size_ - offset);
      if (offset >= 0 && bytes >= 2 * kTaskBytes) {
        cpu::ParallelBlocks(bytes, kTaskBytes, [&](int64_t begin, int64_t end) {
          ReadAt(offset + begin, out.first(end).subspan(begin));
        });
        if (lseek(file_.get(), bytes, SEEK_CUR) < 0) Fail<InputError>(name_, "read");
        return bytes;
      }
    }
    const ssize_t bytes = Retry([&] { return read(file_.get(), out.data(), out.size()); });
    if (bytes < 0) Fail<InputError>(name_, "read");
    if (bytes == 0) RequireUnshrunk();
    return bytes;
  }

  bool WaitReadable(int milliseconds) override {
    pollfd request = {.fd = file_.get(), .events = POLLIN, .revents = 0};
    return size_.has_value() || poll(&request, 1, milliseconds) > 0;
  }

  void ReadAt(int64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      const ssize_t bytes =
          Retry([&] { return pread(file_.get(), out.data(), out.size(), offset); });
      if (bytes < 0) Fail<InputError>(name_, "read");
      if (bytes == 0) RequireUnshrunk();
      Require(bytes > 0, name_, ": the file ends before byte ", offset + std::ssize(out));
      out = out.subspan(static_cast<size_t>(bytes));
      offset += bytes;
    }
  }

 private:
  // Threads share a read of several times this.
  static constexpr int64_t kTaskBytes = 65536;

  // Otherwise the result would depend on how far the reading had come.
  void RequireUnshrunk() const {
    struct stat status{};
    if (!size_ || fstat(file_.get(), &status) != 0) return;
    Require(status.st_size >= *size_, name_, ": the file was cut from ", *size_, " bytes to ",
            status.st_size, " while it was being read");
  }

  UniqueFd file_;
  std::string name_;
  std::optional<int64_t> size_;
};

class LocalWritableFile final : public WritableFile {
 public:
  explicit LocalWritableFile(const std::string& path)
      : file_(OpenPath<Error>(path, O_WRONLY | O_CREAT | O_TRUNC, "create")), path_(path) {}

  void WriteAt(int64_t offset, std::string_view bytes) override {
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t written = Retry([&] {
        const ssize_t count = pwrite(file_.get(), &bytes[done], bytes.size() - done,
                                     offset + static_cast<int64_t>(done));
        return count < 0 && errno == ESPIPE ? write(file_.get(), &bytes[done], bytes.size() - done)
                                            : count;
      });
      if (written < 0) Fail<Error>(path_, "write");
      done += static_cast<size_t>(written);
    }
    // Only advice: the disk starts on a large write at once, so that Sync has less to wait for.
    if (std::ssize(bytes) >= kLargeWrite) {
      sync_file_range(file_.get(), offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
    }
  }

  void Reserve(int64_t bytes) override {
    if (bytes >= kLargeWrite) fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, 0, bytes);
  }

  void Sync() override {
    if (Retry([&] { return fsync(file_.get()); }) != 0) Fail<Error>(path_, "write");
  }

 private:
  static constexpr int64_t kLargeWrite = 131072;

  UniqueFd file_;
  std::string path_;
};

struct LocalLock final : FolderLock {
  explicit LocalLock(UniqueFd locked) : folder(std::move(locked)) {}
  UniqueFd folder;
};

class PosixFileSystem final : public FileSystem {
 public:
  std::unique_ptr<ReadableFile> Open(const std::string& path) override {
    return std::make_unique<LocalReadableFile>(OpenPath<InputError>(path, O_RDONLY, "open"), path);
  }

  std::unique_ptr<ReadableFile> OpenStandardInput() override {
    const std::string name = "standard input";
    const int copy = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) Fail<InputError>(name, "open");
    return std::make_unique<LocalReadableFile>(UniqueFd(copy), name);
  }

  FileInfo Stat(const std::string& path) override {
    struct stat status{};
    FileInfo info;
    const bool exists = lstat(path.c_str(), &status) == 0;
    info.is_link = exists && S_ISLNK(status.st_mode);
    if (!exists || (info.is_link && stat(path.c_str(), &status) != 0)) {
      if (errno != ENOENT && errno != ENOTDIR) Fail<InputError>(path, "open");
    } else if (S_ISREG(status.st_mode)) {
      info.kind = FileInfo::Kind::kFile;
      info.size = status.st_size;
      info.stamp = {status.st_dev, status.st_ino, NanosecondsOf(status.st_mtim),
                    NanosecondsOf(status.st_ctim)};
      info.readers = ReadersOf(status);
    } else if (S_ISDIR(status.st_mode)) {
      info.kind = FileInfo::Kind::kFolder;
      info.readers = ReadersOf(status);
    } else {
      info.kind = FileInfo::Kind::kOther;
    }
    return info;
  }

  std::vector<std::string> List(const std::string& folder) override {
    const auto close_stream = [](DIR* open_stream) { closedir(open_stream); };
    std::unique_ptr<DIR, decltype(close_stream)> stream(opendir(folder.c_str()));
    if (stream == nullptr && errno == EMFILE) {
      AllowMoreOpenFiles();
      stream.reset(opendir(folder.c_str()));
    }
    if (stream == nullptr) Fail<InputError>(folder, "list");
    std::vector<std::string> names;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(stream.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    if (errno != 0) Fail<InputError>(folder, "list");
    std::ranges::sort(names);
    return names;
  }

  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    return std::make_unique<LocalWritableFile>(path);
  }

  void Rename(const std::string& from, const std::string& to) override {
    if (std::rename(from.c_str(), to.c_str()) != 0) Fail<Error>(to, "replace");
  }

  void Remove(const std::string& path) override {
    if (std::remove(path.c_str()) != 0) Fail<Error>(path, "remove");
  }

  bool MakeDirectory(const std::string& path) override {
    if (mkdir(path.c_str(), 0777) == 0) return true;
    if (errno != EEXIST) Fail<Error>(path, "create the folder");
    return false;
  }

  void SyncDirectory(const std::string& folder) override {
    const UniqueFd file = OpenPath<Error>(folder, O_RDONLY | O_DIRECTORY, "sync");
    // Some network file systems have no such call, and make names durable at once.
    if (Retry([&] { return fsync(file.get()); }) != 0 && errno != EINVAL) {
      Fail<Error>(folder, "sync");
    }
  }

  void Restrict(const std::string& path, const Readers& readers) override {
    if (readers.everyone) return;
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) Fail<Error>(path, "restrict");
    const bool shared = readers.group && chown(path.c_str(), -1, *readers.group) == 0;
    const mode_t mode = status.st_mode & ALLPERMS & ~(shared ? S_IRWXO : S_IRWXO | S_IRWXG);
    // Some file systems have one mode for all their files.
    if (chmod(path.c_str(), mode) != 0 && errno != EPERM && errno != EOPNOTSUPP) {
      Fail<Error>(path, "restrict");
    }
  }

  std::unique_ptr<FolderLock> Lock(const std::string& folder) override {
    UniqueFd file = OpenPath<Error>(folder, O_RDONLY | O_DIRECTORY, "lock");
    if (Retry([&] { return flock(file.get(), LOCK_EX | LOCK_NB); }) != 0) {
      if (errno == EWOULDBLOCK) return nullptr;
      Fail<Error>(folder, "lock");
    }
    return std::make_unique<LocalLock>(std::move(file));
  }
};

}  // namespace

Readers& Readers::operator&=(const Readers& other) {
  if (everyone) return *this = other;
  if (!other.everyone && group != other.group) group.reset();
  return *this;
}

void AwaitNextTick(const FileStamp& stamp) {
  using std::chrono::nanoseconds;
  using namespace std::chrono_literals;
  const nanoseconds changed(stamp.changed);
  // The kernel's tick is at most 10 ms. A file system that stores whole seconds may round to two.
  const nanoseconds tick = changed % 1s == 0s ? 2050ms : 50ms;
  const nanoseconds age = std::chrono::system_clock::now().time_since_epoch() - changed;
  if (age < tick) std::this_thread::sleep_for(tick - std::max(age, 0ns));
}

std::string ReadWholeFile(FileSystem& files, const std::string& path, int64_t limit) {
  const std::unique_ptr<ReadableFile> file = files.Open(path);
  const auto require_within_limit = [&](int64_t bytes) {
    Require(bytes <= limit, path, ": the file is larger than the limit of ", limit, " bytes");
  };
  require_within_limit(file->Size().value_or(0));
  std::string contents;
  std::vector<char> piece(65536);
  while (const int64_t bytes = file->Read(piece)) {
    require_within_limit(std::ssize(contents) + bytes);
    contents.append(piece.data(), static_cast<size_t>(bytes));
  }
  return contents;
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  return StrCat(folder, folder.empty() || folder.ends_with('/') ? "" : "/", name);
}

FileSystem& LocalFileSystem() {
  static PosixFileSystem files;
  return files;
}

}  // namespace hedgerow
