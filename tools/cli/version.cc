#include "tools/cli/version.h"

#include "data/formats/helper_process.h"
#include "data/formats/parquet_wire.h"
#include "framework/base/error.h"
#include "framework/cluster/network.h"
#include "framework/gpu/backend.h"
#include "kernels/cpu/function_ref.h"
#include "kernels/cpu/instruction_set.h"

namespace hedgerow::cli {
namespace {

std::string StateOfModule(FunctionRef<void()> load) {
  try {
    load();
    return "yes";
  } catch (const InputError& error) {
    return StrCat("no (", error.what(), ")");
  }
}

}  // namespace

std::string DescribeVersion() {
  return StrCat("hedgerow " HEDGEROW_VERSION "\nInstruction set: ", cpu::InstructionSet(),
                "\nCUDA module: ", StateOfModule([] { LoadGpuBackend(); }),
                "\nMPI module: ", StateOfModule([] { LoadMpiModule(); }),
                "\nParquet helper: ", FindHelper(parquet_wire::kProgram) ? "yes" : "no", "\n");
}

}  // namespace hedgerow::cli
