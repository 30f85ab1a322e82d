#include "executor/inspect/replace_file.h"

#include <unistd.h>

#include "framework/error.h"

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
  return path.find('/') == std::string::npos ? "." : path.substr(0, path.rfind('/') + 1);
}

void ReplaceFile(FileSystem& files, const std::string& path, FunctionRef<void(ByteSink)> produce) {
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
