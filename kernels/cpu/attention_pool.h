#pragma once

#include <cstdint>

#include "kernels/cpu/pool.h"
#include "kernels/cpu/reduce.h"

// DIN's pooling (Zhou et al. 2018). A bag's rows x are summed, each times
//   leaky_relu([x, x * q, q] w1 + b1, slopes) w2 + b2,
// where q is the bag's query. Nothing is stored for a row, so the gradient works it out again.
namespace hedgerow::cpu {

// The operands, or their gradients.
template <typename Float>
struct AttentionTensors {
  Float* rows;     // [rows, width]
  Float* queries;  // [bags, width]
  Float* w1;       // [3 x width, hidden]
  Float* b1;       // [hidden]
  Float* slopes;   // [hidden]
  Float* w2;       // [hidden]
  Float* b2;       // [1]
};

struct Attention {
  AttentionTensors<const float> in;
  Bags bags;
  // Both are above 0.
  int64_t width;
  int64_t hidden;
};

// Writes [bags, width]. A bag's bits depend on no other bag.
void AttentionPool(const Attention& x, float* out);

// Any of the gradients may be null.
void AttentionPoolGrad(const Attention& x, const float* out_grad, AttentionTensors<float> grads,
                       ColumnSums& scratch);

}  // namespace hedgerow::cpu
