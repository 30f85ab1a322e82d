#pragma once

#include <cstdint>

#include "kernels/cpu/gemm.h"

// What we take from cuBLASLt. vendor/ defines these, and so does the tests' simulator.
namespace hedgerow::gpu {

// As cpu::Gemm, but no dimension is 0. `bias` may be null.
void LibraryGemm(cpu::Matrix a, cpu::Matrix b, int64_t m, int64_t n, int64_t k, float* c,
                 const float* bias);

// Whether the current queue multiplies on tensor cores, whose fastest kernels need every row of
// every matrix to be a multiple of 16 bytes.
bool UsesTensorCores();

}  // namespace hedgerow::gpu
