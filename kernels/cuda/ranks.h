#pragma once

#include <cstdint>

#include "kernels/cpu/key_routes.h"
#include "kernels/gpu/array.h"
#include "kernels/math/random.h"

namespace hedgerow::gpu {

// These send a rank's distinct keys to the ranks that own them.

using cpu::KeyRequest;

// As Unique gives them: the keys are those of the first `capacity` that have any occurrences.
struct CountedKeys {
  const uint64_t* keys;
  const int32_t* offsets;
  int64_t capacity;
};

// The first two have room for the capacity.
struct OwnerRuns {
  KeyRequest* requests;
  // Each request's place among the keys.
  int32_t* places;
  // Where each rank's run ends.
  int64_t* ends;
};

// Keys of one owner keep their order.
void SortByOwner(CountedKeys keys, int ranks, Array<int32_t>& scratch, OwnerRuns out);

void KeysOfRequests(const KeyRequest* requests, int64_t n, uint64_t* keys);

// `offsets` and `order` group n requests by key. Writes the n + 1 offsets that the occurrences
// behind those requests would have. `scratch` has room for n.
void SumOccurrences(const KeyRequest* requests, int64_t n, const int32_t* offsets,
                    const int32_t* order, int32_t* scratch, int32_t* occurrences);

// Row i of `rows` becomes row places[i] of `out`, and *count becomes n.
void ScatterRows(const float* rows, int64_t width, const int32_t* places, int64_t n, float* out,
                 int32_t* count);

// What a rank does to its share of a batch, so that the shares add up to the whole.

void WeighShare(const float* x, int64_t n, double weight, float* out);

// The same with the weight *own / *total, or 0 if this share has no weight.
void WeighShare(const float* x, int64_t n, const float* own, const float* total, float* out);

// x[0] is the batch's element `first`.
void DropFromShare(const float* x, int64_t n, math::DropoutMask mask, int64_t first, float* out);

}  // namespace hedgerow::gpu
