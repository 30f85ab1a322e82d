#pragma once

#include <cstdint>

#include "kernels/cpu/gemm.h"
#include "kernels/cuda/reduce.h"

namespace hedgerow::gpu {

// Matrix products. Those that are bound by memory have kernels of ours, and the others go to
// cuBLASLt. Its memory only grows.
class Multiplier {
 public:
  // As cpu::Gemm.
  void Gemm(cpu::Matrix a, cpu::Matrix b, int64_t m, int64_t n, int64_t k, float* c,
            cpu::Epilogue epilogue);

 private:
  // Gemm with operands that are padded with zeros where needed, so that each row is whole packs.
  void GemmAligned(cpu::Matrix a, cpu::Matrix b, int64_t m, int64_t n, int64_t k, float* c,
                   const float* bias);

  Reducer reducer_;
  Array<float> padded_a_;
  Array<float> padded_b_;
  Array<float> padded_bias_;
  Array<float> padded_c_;
};

}  // namespace hedgerow::gpu
