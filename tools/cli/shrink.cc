#include <gflags/gflags.h>

#include "framework/base/error.h"
#include "framework/table/ageing.h"
#include "jobs/editing/variables.h"
#include "tools/cli/commands.h"
#include "tools/cli/editing.h"
#include "tools/cli/flags.h"

DEFINE_int64(days, 0, "T: Remove keys unseen for T days or more; by default, as the table is set.");

namespace hedgerow::cli {
namespace {

void ShrinkModel(const Operands& operands) {
  Require(!WasGiven("days") || FLAGS_days > 0, "--days is 0, but must be at least 1");
  ModelEdit edit = EditFlags(operands[0]);
  edit.with_options = true;
  Removals removals;
  EditModel(LocalFileSystem(), edit, [&](proto::Manifest& manifest, Scope& scope) {
    for (const std::string& name : ChooseTables(scope, FLAGS_table)) {
      Table& table = scope.Get(name).table();
      if (FLAGS_days == 0 && table.options().shrink_days == 0 && !table.options().ctr) continue;
      // The end of a day has decayed the counts, and so has an earlier shrink.
      const bool decayed =
          table.clock().day_ended || std::ranges::count(manifest.decayed_table(), name) > 0;
      if (!decayed && table.options().ctr) manifest.add_decayed_table(name);
      removals.emplace_back(name, (decayed ? RemoveStaleKeys : Shrink)(table, FLAGS_days));
    }
    Require(!removals.empty(), "the program sets no shrink_days, so `shrink` needs --days=T");
  });
  PrintRemovals(removals);
}

HEDGEROW_COMMAND(Group::kModels, "shrink", {"MODEL"}, "Remove the keys that have long gone unseen.",
                 "shrink fm.model --days=30", {}, Editing({"days", "plugin"}), &ShrinkModel);

}  // namespace
}  // namespace hedgerow::cli
