#pragma once

#include "kernels/cpu/product.h"

// A matrix product that leaves out the zeros of one operand. After a ReLU, most activations and
// most of their gradients are zero, in another pattern for each batch.
namespace hedgerow::cpu {

// Gives the bits of PackedGemm, or does nothing and returns false: where a sample shows too few
// zeros to gain by, and where the other operand is not finite, as 0 x infinity must give NaN.
// `in_pairs` lets two rows share their loads of b, and skips only the zeros that both have.
bool TrySkippingGemm(const Product& x, bool in_pairs);

// On this processor.
bool PairsOfRowsPay();

}  // namespace hedgerow::cpu
