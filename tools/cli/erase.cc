#include <gflags/gflags.h>

#include "executor/inspect/keys.h"
#include "executor/inspect/rows_text.h"
#include "executor/inspect/variables.h"
#include "framework/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/editing.h"
#include "tools/cli/flags.h"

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
  Removals removals;
  const auto erase = [&](const proto::Manifest& manifest, Scope& scope) {
    if (WasGiven("text")) {
      keys.push_back(WithContext("--text", [&] { return KeyOfText(manifest, FLAGS_text); }));
    }
    for (const std::string& name : ChooseTables(scope, FLAGS_table)) {
      removals.emplace_back(name, scope.Get(name).table().Erase(keys));
    }
  };
  EditModel(LocalFileSystem(), EditFlags(operands[0]), erase);
  PrintRemovals(removals);
}

HEDGEROW_COMMAND(Group::kModels, "erase", {"MODEL"}, "Remove chosen keys from a model's tables.",
                 "erase fm.model --text=C1:68fd1e64", {}, Editing({"keys", "text", "from"}),
                 &Erase);

}  // namespace
}  // namespace hedgerow::cli
