#include "jobs/editing/row_files.h"

#include <algorithm>

#include "data/cells.h"
#include "framework/base/error.h"
#include "jobs/editing/replace_file.h"
#include "jobs/editing/rows_npy.h"
#include "jobs/editing/rows_text.h"
#include "jobs/editing/variables.h"

namespace hedgerow {
namespace {

bool IsNpy(std::string_view path) {
  const size_t dot = path.rfind('.');
  return dot != std::string_view::npos && EqualIgnoringCase(path.substr(dot), ".npy");
}

}  // namespace

void ExportRows(const Variable& variable, FileSystem& files, const std::string& path,
                std::filesystem::perms most) {
  const auto write_rows = IsNpy(path) ? WriteNpyRows : WriteTextRows;
  ReplaceFile(files, path, most, [&](ByteSink write) { write_rows(variable, write); });
}

void RequireEarlierRows(const Scope& scope, FileSystem& files, const std::string& path) {
  const auto holds_rows = IsNpy(path) ? HoldsNpyRows : HoldsTextRows;
  RequireOwnKind(files, path, "an earlier export of this model's rows", [&] {
    return std::ranges::any_of(scope.variables(), [&](const auto& entry) {
      return holds_rows(files, path, entry.second);
    });
  });
}

ImportCounts ImportRows(FileSystem& files, const std::string& path, Scope& scope,
                        const std::string& name) {
  Variable& variable = scope.Get(name);
  const Rows rows = IsNpy(path) ? ReadNpyRows(files, path, variable)
                                : ReadTextRows(files, path, RowWidth(variable));
  return WithContext(StrCat(path, ": into ", Quoted{name}),
                     [&] { return PutRows(rows, variable, HeadOf(scope, variable)); });
}

}  // namespace hedgerow
