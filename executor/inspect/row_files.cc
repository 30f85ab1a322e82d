#include "executor/inspect/row_files.h"

#include <unistd.h>

#include "executor/data/cells.h"
#include "executor/inspect/rows_npy.h"
#include "executor/inspect/rows_text.h"
#include "executor/inspect/variables.h"
#include "framework/error.h"

namespace hedgerow {
namespace {

constexpr size_t kBufferBytes = size_t{1} << 20;

bool IsNpy(std::string_view path) {
  const size_t dot = path.rfind('.');
  return dot != std::string_view::npos && EqualIgnoringCase(path.substr(dot), ".npy");
}

void WriteRows(const Variable& variable, bool npy, WritableFile& file) {
  std::string buffer;
  int64_t offset = 0;
  const auto flush = [&] {
    file.WriteAt(offset, buffer);
    offset += std::ssize(buffer);
    buffer.clear();
  };
  (npy ? WriteNpyRows : WriteTextRows)(variable, [&](std::string_view bytes) {
    buffer += bytes;
    if (buffer.size() >= kBufferBytes) flush();
  });
  flush();
  file.Sync();
}

}  // namespace

void ExportRows(const Variable& variable, FileSystem& files, const std::string& path) {
  const std::string folder =
      path.find('/') == path.npos ? "." : path.substr(0, path.rfind('/') + 1);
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
    WriteRows(variable, IsNpy(path), *file);
    files.Rename(partial, path);
  } catch (...) {
    files.Remove(partial);
    throw;
  }
  files.SyncDirectory(folder);
}

ImportCounts ImportRows(FileSystem& files, const std::string& path, Scope& scope,
                        const std::string& name) {
  Variable& variable = scope.Get(name);
  const Rows rows = IsNpy(path) ? ReadNpyRows(files, path, variable)
                                : ReadTextRows(files, path, RowWidth(variable));
  return WithContext(path, [&] { return PutRows(rows, variable, HeadOf(scope, variable)); });
}

}  // namespace hedgerow
