#include <gflags/gflags.h>

#include "framework/base/error.h"
#include "framework/checkpoint/history.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/generations.h"
#include "tools/cli/output.h"

DEFINE_int64(to, 0, "GENERATION: The one to go back to, as `verify` lists them.");
DEFINE_bool(day, false, "Go back to before the last day that `daily` finished or began.");

namespace hedgerow::cli {
namespace {

uint64_t BeforeTheLastDay(const std::string& path) {
  const std::vector<GenerationInfo> all = ListGenerations(LocalFileSystem(), path);
  const GenerationInfo& head = all.back();
  const auto found = std::find_if(all.rbegin(), all.rend(), [&](const GenerationInfo& one) {
    return one.finished && (!head.finished || one.days < head.days);
  });
  Require(found != all.rend(), path,
          ": the folder keeps no save from before its last day; a larger --keep would");
  return found->number;
}

void RollBack(const Operands& operands) {
  Require(!FLAGS_day || !WasGiven("to"), "give --to or --day, but not both");
  std::optional<uint64_t> target;
  if (WasGiven("to")) target = FLAGS_to;
  if (FLAGS_day) target = BeforeTheLastDay(operands[0]);
  const GenerationInfo head = RollBackModel(LocalFileSystem(), operands[0], target);
  Note(StrCat("Rolled back; ", Printable(operands[0]), " is at ", DescribeGeneration(head)));
}

HEDGEROW_COMMAND(Group::kModels, "rollback", {"MODEL"},
                 "Go back one save, or to a kept generation, and remove the later ones.",
                 "rollback fm.model --to=3", {}, {"to", "day", "threads"}, &RollBack);

}  // namespace
}  // namespace hedgerow::cli
