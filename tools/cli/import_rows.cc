#include "framework/base/text.h"
#include "framework/io/json.h"
#include "jobs/editing/row_files.h"
#include "jobs/editing/variables.h"
#include "jobs/logs/trained_files.h"
#include "tools/cli/commands.h"
#include "tools/cli/editing.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {
namespace {

void ImportRowsCommand(const Operands& operands) {
  std::string name;
  ImportCounts counts;
  const auto put = [&](proto::Manifest& manifest, Scope& scope) {
    RememberData({{}}, manifest);
    name = ChooseVariable(scope, FLAGS_table);
    counts = ImportRows(LocalFileSystem(), FLAGS_from, scope, name);
  };
  EditModel(LocalFileSystem(), EditFlags(operands[0]), put);
  Print(FLAGS_json ? JsonObject().Add("added", counts.added).Add("replaced", counts.replaced).Line()
                   : StrCat("Added ", Grouped(counts.added), " rows to ", Quoted{name},
                            " and replaced ", Grouped(counts.replaced), "\n"));
}

HEDGEROW_COMMAND(Group::kModels, "import_rows", {"MODEL"},
                 "Add or replace the rows of a table, from text or from .npy.",
                 "import_rows fm.model --from=rows.npy", {"from"}, Editing({}), &ImportRowsCommand);

}  // namespace
}  // namespace hedgerow::cli
