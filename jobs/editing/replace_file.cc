#include "jobs/editing/replace_file.h"

#include <unistd.h>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

constexpr size_t kBufferBytes = size_t{1} << 20;

void WriteBuffered(FunctionRef<void(ByteSink)> produce, WritableFile& file) {
  std::string buffer;
  int64_t offset = 0;
  const auto flush = [&] {
    file.WriteAt(offset, buffer);
    offset += std::ssize(buffer);
    buffer.clear();
  };
  produce([&](std::string_view bytes) {
    buffer += bytes;
    if (buffer.size() >= kBufferBytes) flush();
  });
  flush();
  file.Sync();
}

}  // namespace

std::string FolderOf(const std::string& path) {
  return !path.contains('/') ? "." : path.substr(0, path.rfind('/') + 1);
}

std::filesystem::perms PermissionsOfCopy(const std::string& folder) {
  using enum std::filesystem::perms;
  std::error_code ignored;
  const std::filesystem::perms own = std::filesystem::status(folder, ignored).permissions();
  const auto has = [&](std::filesystem::perms wanted) { return (own & wanted) == wanted; };
  return owner_all | (has(group_read | group_exec) ? group_all : none) |
         (has(others_read | others_exec) ? others_all : none);
}

void RequireOwnKind(FileSystem& files, const std::string& path, std::string_view kind,
                    FunctionRef<bool()> is_own) {
  const FileInfo info = files.Stat(path);
  if (info.kind != FileInfo::Kind::kFile || info.size == 0) return;
  bool own = false;
  try {
    own = is_own();
  } catch (const InputError&) {
    own = false;
  }
  Require(own, Quoted{path}, " exists, and does not hold ", kind,
          "; give another name, or --overwrite to replace it");
}

std::string StartOfFile(FileSystem& files, const std::string& path) {
  std::string start(4096, '\0');
  start.resize(static_cast<size_t>(files.Open(path)->Read(start)));
  return start;
}

void ReplaceFile(FileSystem& files, const std::string& path, std::filesystem::perms most,
                 FunctionRef<void(ByteSink)> produce) {
  const std::string folder = FolderOf(path);
  const FileInfo info = files.Stat(path);
  const bool replaceable =
      info.kind == FileInfo::Kind::kMissing || info.kind == FileInfo::Kind::kFile;
  Require(replaceable && !info.is_link, path,
          ": an export cannot replace a folder, a link or a device; - is standard output");
  Require(files.Stat(folder).kind == FileInfo::Kind::kFolder, path, ": there is no folder ",
          folder);
  const std::string partial = StrCat(path, ".partial-", getpid());
  const std::unique_ptr<WritableFile> file = files.Create(partial);
  // A missing file has all permissions, and some file systems keep none.
  std::error_code ignored;
  most &= std::filesystem::status(path, ignored).permissions();
  std::filesystem::permissions(partial, ~most & std::filesystem::perms::all,
                               std::filesystem::perm_options::remove, ignored);
  try {
    WriteBuffered(produce, *file);
    files.Rename(partial, path);
  } catch (...) {
    files.Remove(partial);
    throw;
  }
  files.SyncDirectory(folder);
}

}  // namespace hedgerow
