#include "framework/base/text.h"
#include "jobs/editing/replace_file.h"
#include "jobs/editing/row_files.h"
#include "jobs/editing/rows_text.h"
#include "jobs/editing/variables.h"
#include "tools/cli/commands.h"
#include "tools/cli/editing.h"
#include "tools/cli/flags.h"
#include "tools/cli/monitor/output_paths.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {
namespace {

void ExportRowsCommand(const Operands& operands) {
  if (FLAGS_out != "-")
    OutputPaths({.models = {operands[0]}}).RequireOutsideModels("--out", FLAGS_out);
  Scope scope = LoadVariables(SavedModel(LocalFileSystem(), operands[0]));
  const std::string name = ChooseVariable(scope, FLAGS_table);
  const Variable& variable = scope.Get(name);
  if (FLAGS_out == "-") return WriteTextRows(variable, [](std::string_view line) { Print(line); });
  if (!FLAGS_overwrite) RequireEarlierRows(scope, LocalFileSystem(), FLAGS_out);
  ExportRows(variable, LocalFileSystem(), FLAGS_out, PermissionsOfCopy(operands[0]));
  Note(StrCat("Wrote ", Grouped(RowCount(variable)), " rows of ", Quoted{name}, " to ",
              Printable(FLAGS_out)));
}

HEDGEROW_COMMAND(Group::kModels, "export_rows", {"MODEL"},
                 "Write the keys and weights of a table as text or as .npy.",
                 "export_rows fm.model --out=rows.npy", {"out"}, {"table", "overwrite", "threads"},
                 &ExportRowsCommand);

}  // namespace
}  // namespace hedgerow::cli
