#include <gflags/gflags.h>

#include "framework/checkpoint/history.h"
#include "framework/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/generations.h"
#include "tools/cli/output.h"

DEFINE_int64(to, 0, "GENERATION: The one to go back to, as `verify` lists them.");

namespace hedgerow::cli {
namespace {

void RollBack(const Operands& operands) {
  const GenerationInfo head =
      RollBackModel(LocalFileSystem(), operands[0],
                    WasGiven("to") ? std::optional<uint64_t>(FLAGS_to) : std::nullopt);
  Note(StrCat("Rolled back; ", Printable(operands[0]), " is at ", DescribeGeneration(head)));
}

HEDGEROW_COMMAND(Group::kModels, "rollback", {"MODEL"},
                 "Go back one save, or to a kept generation, and remove the later ones.",
                 "rollback fm.model --to=3", {}, {"to", "threads"}, &RollBack);

}  // namespace
}  // namespace hedgerow::cli
