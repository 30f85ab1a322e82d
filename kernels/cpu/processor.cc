#include "kernels/cpu/processor.h"

#include <hwy/targets.h>

namespace hedgerow::cpu {

std::string InstructionSet() {
  const std::string best = hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
  // Highway has a name of its own for this one.
  return best.starts_with("AVX3") ? "AVX-512" : best;
}

}  // namespace hedgerow::cpu
