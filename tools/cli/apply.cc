#include "framework/base/text.h"
#include "framework/checkpoint/history.h"
#include "tools/cli/commands.h"
#include "tools/cli/generations.h"
#include "tools/cli/output.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
namespace {

void Apply(const Operands& operands) {
  const std::string& model = operands[0];
  const ApplyResult result = ApplyGenerations(
      LocalFileSystem(), model, {operands.begin() + 1, operands.end()}, FolderFlags());
  Note(StrCat("Applied ", result.applied, " of ", operands.size() - 1, "; ", Printable(model),
              " is at ", DescribeGeneration(result.head)));
}

HEDGEROW_COMMAND(Group::kModels, "apply", {"MODEL", "DELTA..."},
                 "Add deltas or full saves to a model, in order: all of them or none.",
                 "apply copy.model fm.model/hedgerow-000002", {}, {"keep", "overwrite", "threads"},
                 &Apply);

}  // namespace
}  // namespace hedgerow::cli
