#include "framework/base/text.h"
#include "framework/checkpoint/history.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/generations.h"
#include "tools/cli/output.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
namespace {

void Merge(const Operands& operands) {
  const std::string& out = FLAGS_out.empty() ? operands[0] : FLAGS_out;
  const GenerationInfo head = MergeModel(LocalFileSystem(), operands[0], out, FolderFlags());
  Note(StrCat("Merged; ", Printable(out), " is at ", DescribeGeneration(head)));
}

HEDGEROW_COMMAND(Group::kModels, "merge", {"MODEL"},
                 "Fold a model's deltas into one full save, to which later deltas still apply.",
                 "merge fm.model", {}, {"out", "keep", "overwrite", "threads"}, &Merge);

}  // namespace
}  // namespace hedgerow::cli
