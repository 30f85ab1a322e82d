#include "kernels/cuda/ranks.h"

#include <bit>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/primitives.h"
#include "kernels/math/hash.h"

namespace hedgerow::gpu {

void SortByOwner(CountedKeys keys, int ranks, Array<int32_t>& scratch, OwnerRuns out) {
  const int64_t n = keys.capacity;
  int32_t* places = scratch.Reserve(3 * n);
  auto* owners = reinterpret_cast<uint32_t*>(places + n);
  uint32_t* sorted = owners + n;
  // What is not a key goes to a rank past the last.
  const auto nobody = static_cast<uint32_t>(ranks);
  Launch(
      {n}, HEDGEROW_BODY(int64_t j) {
        const bool is_key = keys.offsets[j + 1] > keys.offsets[j];
        owners[j] = is_key ? static_cast<uint32_t>(math::ShardOf(keys.keys[j], nobody)) : nobody;
        places[j] = static_cast<int32_t>(j);
      });
  if (n > 0) SortPairs(owners, places, n, 32 - std::countl_zero(nobody), sorted, out.places);
  Launch(
      {n + 1}, HEDGEROW_BODY(int64_t i) {
        const uint32_t owner = i < n ? sorted[i] : nobody;
        for (uint32_t ended = i > 0 ? sorted[i - 1] : 0; ended < owner; ++ended) {
          out.ends[ended] = i;
        }
        if (owner == nobody) return;
        const int32_t j = out.places[i];
        out.requests[i] = {keys.keys[j], keys.offsets[j + 1] - keys.offsets[j]};
      });
}

void KeysOfRequests(const KeyRequest* requests, int64_t n, uint64_t* keys) {
  Launch({n}, HEDGEROW_BODY(int64_t i) { keys[i] = requests[i].key; });
}

void SumOccurrences(const KeyRequest* requests, int64_t n, const int32_t* offsets,
                    const int32_t* order, int32_t* scratch, int32_t* occurrences) {
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        scratch[i] = static_cast<int32_t>(requests[order[i]].occurrences);
      });
  if (n > 0) InclusiveSum(scratch, n, scratch);
  Launch(
      {n + 1},
      HEDGEROW_BODY(int64_t j) { occurrences[j] = offsets[j] > 0 ? scratch[offsets[j] - 1] : 0; });
}

void ScatterRows(const float* rows, int64_t width, const int32_t* places, int64_t n, float* out,
                 int32_t* count) {
  Launch({1}, HEDGEROW_BODY(int64_t /*thread*/) { *count = static_cast<int32_t>(n); });
  Launch(
      {n}, width, HEDGEROW_BODY(int64_t i, int64_t column) {
        out[places[i] * width + column] = rows[i * width + column];
      });
}

void WeighShare(const float* x, int64_t n, double weight, float* out) {
  Launch({n}, HEDGEROW_BODY(int64_t i) { out[i] = static_cast<float>(x[i] * weight); });
}

void WeighShare(const float* x, int64_t n, const float* own, const float* total, float* out) {
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        out[i] = static_cast<float>(x[i] * (*own > 0 ? static_cast<double>(*own) / *total : 0));
      });
}

void DropFromShare(const float* x, int64_t n, math::DropoutMask mask, int64_t first, float* out) {
  Launch({n}, HEDGEROW_BODY(int64_t i) { out[i] = mask.Apply(first + i, x[i]); });
}

}  // namespace hedgerow::gpu
