#include <gflags/gflags.h>

#include "framework/base/error.h"
#include "framework/checkpoint/erase_keys.h"
#include "jobs/editing/keys.h"
#include "jobs/editing/rows_text.h"
#include "jobs/editing/variables.h"
#include "tools/cli/commands.h"
#include "tools/cli/editing.h"
#include "tools/cli/flags.h"
#include "tools/cli/setup.h"

DEFINE_string(keys, "", "IDS: Keys by number, signed or unsigned, separated by commas.");

namespace hedgerow::cli {
namespace {

std::vector<uint64_t> NumberedKeys() {
  std::vector<uint64_t> keys;
  if (WasGiven("from")) keys = ReadKeyList(LocalFileSystem(), FLAGS_from);
  if (!WasGiven("keys")) return keys;
  for (const std::string& key : Split(FLAGS_keys, ',')) {
    keys.push_back(WithContext("--keys", [&] { return ParseKey(Trim(key)); }));
  }
  return keys;
}

void Erase(const Operands& operands) {
  std::vector<uint64_t> keys = NumberedKeys();
  Require(!keys.empty() || WasGiven("text"),
          "`erase` needs --keys=IDS, --text=COLUMN:TEXT or --from=FILE");
  const ModelEdit edit = EditFlags(operands[0]);
  const SavedModel saved(LocalFileSystem(), edit.from);
  if (WasGiven("text")) {
    keys.push_back(WithContext("--text", [&] { return KeyOfText(saved.manifest(), FLAGS_text); }));
  }
  Scope layout;
  saved.CreateVariables(layout);
  Removals removals;
  for (const std::string& name : ChooseTables(layout, FLAGS_table)) removals.push_back({name, {}});
  // Another folder needs a save, and so do the copies that deltas feed.
  if (edit.to != edit.from || FLAGS_deltas > 0) {
    EditModel(LocalFileSystem(), edit, [&](const proto::Manifest& /*manifest*/, Scope& scope) {
      for (auto& [name, removal] : removals) removal = scope.Get(name).table().Erase(keys);
    });
  }
  std::map<std::string, Removal> lost =
      EraseKeysEverywhere(LocalFileSystem(), edit.to, keys, FLAGS_table, FolderFlags());
  for (auto& [name, removal] : removals) removal += lost[name];
  PrintRemovals(removals);
}

HEDGEROW_COMMAND(Group::kModels, "erase", {"MODEL"},
                 "Remove chosen keys from every state that a model's folder keeps.",
                 "erase fm.model --text=C1:68fd1e64", {}, Editing({"keys", "text", "from"}),
                 &Erase);

}  // namespace
}  // namespace hedgerow::cli
