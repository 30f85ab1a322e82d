#include "tools/cli/gpu_flags.h"

#include <gflags/gflags.h>

#include <set>

#include "framework/base/error.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

DEFINE_int64(gpus, 1, "N: Share each batch among N GPUs, from that of --place on.");
DEFINE_int64(gpu_table_bytes, 0,
             "N: What the tables may take on each GPU; by default, 3/4 of its free memory. Larger "
             "tables work in passes.");
DEFINE_int64(gpu_max_keys, 0, "N: Refuse, and count, a table's new keys past N on a GPU.");
DEFINE_bool(gpu_occupancy, false, "Say how full each table on a GPU is, after each pass.");
DEFINE_bool(tf32, false, "Let a GPU round the inputs of products to TensorFloat-32, for speed.");

namespace hedgerow::cli {
namespace {

// Training and evaluation have a plan each, and would say the same.
void NoteUnlessSaid(const std::string& line) {
  static std::set<std::string> said;
  if (said.insert(line).second) Note(line);
}

}  // namespace

GpuOptions GpuFlags() {
  return {.count = static_cast<int>(FLAGS_gpus),
          .table_bytes = FLAGS_gpu_table_bytes,
          .max_keys = FLAGS_gpu_max_keys,
          .queue = {.tf32 = FLAGS_tf32},
          .occupancy = FLAGS_gpu_occupancy,
          .note = &NoteUnlessSaid};
}

void RefuseGpuFlags() {
  for (const char* flag : {"gpus", "gpu_table_bytes", "gpu_max_keys", "gpu_occupancy", "tf32"}) {
    Require(!WasGiven(flag), "--", flag, " is for a GPU, so it needs --place=gpu");
  }
}

}  // namespace hedgerow::cli
