#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cpu/pool.h"

// The pairwise term of a field-aware factorization machine.
namespace hedgerow::cpu {

struct FieldAwareRows {
  // Each item is a vector for each field.
  Items items;
  // Bag e x fields + f holds the items in field f of example e. There is at least one field.
  Bags bags;
  int64_t fields;
  // Null, or what SoleRows gives, which lets the kernels take a shorter way.
  const float* const* sole_rows = nullptr;
};

class SoleRows {
 public:
  // If no bag has more than one item and all weights are 1, as most tables give: the row of each
  // bag, or zeros. Otherwise null. It lasts until the next call.
  const float* const* Of(const Items& items, Bags bags);

 private:
  std::vector<const float*> rows_;
  std::vector<float> zeros_;
};

// out[e] = the sum, over all pairs of items of example e, of the dot product of each one's vector
// for the field of the other.
void FfmInteraction(const FieldAwareRows& x, float* out);
void FfmInteractionGrad(const FieldAwareRows& x, const float* out_grad, float* rows_grad);

// The gradient of one indexed row, from the items that read it. `bag_of` gives each item's bag. It
// runs on the calling thread.
void FfmRowGrad(const FieldAwareRows& x, std::span<const int32_t> occurrences,
                const int32_t* bag_of, const float* out_grad, float* row_grad);

}  // namespace hedgerow::cpu
