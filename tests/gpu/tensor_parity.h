#pragma once

#include <string>
#include <vector>

#include "tests/gpu/harness.h"
#include "tests/operators/gradient_check.h"

// ExpectParity for tensors in memory, which may be large, empty or not finite.
namespace hedgerow::testing {

// Uniform from `low` to 1, and other values with each call.
LoDTensor RandomFloats(const Shape& shape, float low = -1);

// Runs two steps on the CPU, and twice on the GPU. Expects the same layouts, close values, and from
// the GPU the same bits. Returns what placement has said of work that stays on the CPU.
std::vector<std::string> CompareWithCpu(const TrainingCase& step, double tolerance,
                                        const GpuOptions& gpu = {});

// The same for the outputs of one operator, which must run on the GPU.
void ExpectCallParity(const Call& call, double tolerance = 1e-5, const GpuOptions& gpu = {});

// Expects that the GPU throws the CPU's error, and that this has `part` in it.
void ExpectSameError(const Call& call, const std::string& part);

}  // namespace hedgerow::testing
