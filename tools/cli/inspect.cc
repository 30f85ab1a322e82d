#include <gflags/gflags.h>

#include "framework/base/error.h"
#include "jobs/editing/keys.h"
#include "jobs/editing/variables.h"
#include "tools/cli/commands.h"
#include "tools/cli/editing.h"
#include "tools/cli/flags.h"
#include "tools/cli/key_view.h"
#include "tools/cli/model_view.h"
#include "tools/cli/output.h"

DEFINE_string(key, "", "ID: The key with this number, signed or unsigned.");

namespace hedgerow::cli {
namespace {

void InspectKey(const SavedModel& saved) {
  Require(!WasGiven("key") || !WasGiven("text"), "give --key or --text, and not both");
  const uint64_t key =
      WasGiven("key")
          ? WithContext("--key", [] { return ParseKey(FLAGS_key); })
          : WithContext("--text", [&] { return KeyOfText(saved.manifest(), FLAGS_text); });
  const Scope scope = LoadVariables(saved);
  Print((FLAGS_json ? KeyJson : KeyText)(scope, ChooseTables(scope, FLAGS_table), key));
}

void Inspect(const Operands& operands) {
  const SavedModel saved(LocalFileSystem(), operands[0]);
  if (WasGiven("key") || WasGiven("text")) return InspectKey(saved);
  const Scope scope = LoadVariables(saved);
  ModelView view{saved.manifest(), scope, {}, ListGenerations(LocalFileSystem(), operands[0])};
  if (saved.manifest().table_size() > 0 || WasGiven("table")) {
    view.tables = ChooseTables(scope, FLAGS_table);
  }
  Print(FLAGS_json ? ModelJson(view) : ModelText(view));
}

HEDGEROW_COMMAND(Group::kModels, "inspect", {"MODEL"},
                 "Show a saved model's tables and parameters, or the row of one key.",
                 "inspect fm.model --text=C1:68fd1e64", {},
                 {"key", "text", "table", "json", "threads"}, &Inspect);

}  // namespace
}  // namespace hedgerow::cli
