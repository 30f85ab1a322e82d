#include "framework/base/text.h"
#include "framework/checkpoint/history.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/generations.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {
namespace {

void Verify(const Operands& operands) {
  const std::vector<GenerationInfo> kept = VerifyModel(LocalFileSystem(), operands[0]);
  Print(FLAGS_json ? JsonObject().Add("ok", true).Add("generations", GenerationsJson(kept)).Line()
                   : StrCat(GenerationsTable(kept), "\n", Printable(operands[0]), " is sound\n"));
}

HEDGEROW_COMMAND(Group::kModels, "verify", {"MODEL"},
                 "Check every byte and record of each generation that a model keeps.",
                 "verify fm.model", {}, {"json", "threads"}, &Verify);

}  // namespace
}  // namespace hedgerow::cli
