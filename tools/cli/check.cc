#include "executor/program/program_io.h"
#include "framework/base/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
namespace {

void Check(const Operands& operands) {
  const std::string& program_path = operands[0];
  const Program program = ReadProgramFile(program_path);
  // Dead operators stay, so that each is known to have a kernel.
  const Plan plan = Compile(program, {.disabled_passes = {"dead_code"}});
  for (const OpDesc& op : plan.graph.ops()) ChooseKernel(plan, op);
  int64_t tables = 0;
  int64_t weights = 0;
  for (const auto& entry : plan.graph.vars()) {
    const GraphVar& var = entry.second;
    if (var.role != Role::kState) continue;
    if (var.meta.kind == VarKind::kTable) {
      ++tables;
    } else {
      weights += var.meta.shape.elements();
    }
  }
  if (FLAGS_expand) return Print(PrintProgram(ExpandProgram(program)));
  Print(StrCat(Printable(program_path), " is valid. Operators: ", Grouped(std::ssize(program.ops)),
               ". Tables: ", tables, ". Dense weights: ", Grouped(weights), ".\n"));
}

HEDGEROW_COMMAND(Group::kPrograms, "check", {"PROGRAM"}, "Check a program without running it.",
                 "check models/fm.pbtxt --expand", {}, {"expand", "set", "plugin"}, &Check);

}  // namespace
}  // namespace hedgerow::cli
