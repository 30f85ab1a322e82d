#include "kernels/cuda/launch.h"
#include "kernels/cuda/pull.h"

namespace hedgerow::gpu {

void TakeKeys(const uint64_t* keys, const int32_t* offsets, int64_t capacity, uint64_t* copy,
              int32_t* count) {
  Launch(
      {capacity + 1}, HEDGEROW_BODY(int64_t j) {
        if (j < capacity && offsets[j + 1] > offsets[j]) {
          copy[j] = keys[j];
        } else if (j == 0 || offsets[j] > offsets[j - 1]) {
          *count = static_cast<int32_t>(j);
        }
      });
}

void RaiseFirstMissing(Keys keys, float* const* rows, uint32_t* first, FaultCell* fault) {
  CurrentQueue().Fill(first, UINT8_MAX, sizeof(*first));
  Launch(
      keys.extent, HEDGEROW_BODY(int64_t j) {
        if (rows[j] == nullptr) AtomicMin(first, static_cast<uint32_t>(j));
      });
  Launch(
      {1}, HEDGEROW_BODY(int64_t /*thread*/) {
        if (*first != UINT32_MAX) fault->Raise(keys.keys[*first]);
      });
}

}  // namespace hedgerow::gpu
