#pragma once

#include <string>

namespace hedgerow::cpu {

// The instruction set that the kernels use on this processor, such as "AVX2".
std::string InstructionSet();

}  // namespace hedgerow::cpu
