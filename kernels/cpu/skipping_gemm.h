#pragma once

#include "kernels/cpu/product.h"

// A matrix product that leaves out the zeros of one operand. After a ReLU, most activations and
// most of their gradients are zero, in another pattern for each batch.
namespace hedgerow::cpu {

// Computes the same bits as PackedGemm, or does nothing and returns false. It declines if a sample
// shows too few zeros to gain time, or if the other operand is not finite, since 0 x infinity must
// give NaN. With `in_pairs`, two rows share their loads of b, and only the zeros that both have are
// skipped.
bool TrySkippingGemm(const Product& x, bool in_pairs);

// Whether `in_pairs` is faster on this processor.
bool PrefersPairsOfRows();

}  // namespace hedgerow::cpu
