#pragma once

#include "kernels/cpu/product.h"

// A matrix product that packs its right operand once for all threads, where BLIS packs it again
// for every tile. Each element is one chain of fused multiply-adds in order of k, so its bits
// depend on neither the dimensions nor the tiles.
namespace hedgerow::cpu {

// Whether this processor is one for which PackedGemm and SkippingGemm are made: x86 with AVX2 or
// better. Elsewhere they may not be called.
bool PackedGemmIsTuned();

void PackedGemm(const Product& product);

}  // namespace hedgerow::cpu
