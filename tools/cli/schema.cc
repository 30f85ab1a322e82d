#include "data/schema/guess.h"
#include "data/schema/schema_text.h"
#include "framework/base/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/open_data.h"
#include "tools/cli/output.h"
#include "tools/cli/schema_flags.h"

namespace hedgerow::cli {
namespace {

void PrintModelSchema(const std::string& path) {
  for (const std::string& flag : WithSchemaFlags({})) {
    Require(!WasGiven(flag), "--", flag, " is for data files, and ", Quoted{path}, " is a model");
  }
  const SavedModel saved(LocalFileSystem(), path);
  Require(saved.manifest().has_schema(), "the model ", Quoted{path},
          " has never read a data file, so it has no schema");
  Print(SchemaText(saved.manifest().schema()));
}

void PrintSchema(const Operands& operands) {
  const std::string& path = operands[0];
  if (LocalFileSystem().Stat(path).kind == FileInfo::Kind::kFolder &&
      SavedModel::Exists(LocalFileSystem(), path)) {
    return PrintModelSchema(path);
  }
  const Dataset data = ListData("schema", path, ChooseSchema(nullptr), 1);
  Print(GuessText(RequestFromFlags(data, nullptr)));
}

HEDGEROW_COMMAND(Group::kComputing, "schema", {"FILES|MODEL"},
                 "Print a guess at the columns of data files, to edit; or a model's schema.",
                 "schema clicks.csv > clicks.schema", {}, ReadingFiles(WithSchemaFlags({})),
                 &PrintSchema);

}  // namespace
}  // namespace hedgerow::cli
