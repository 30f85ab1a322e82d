#pragma once

#include <cstdint>
#include <optional>

#include "kernels/gpu/array.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow::gpu {

// Where kernels report bad input, so that the host need not wait to look for it.
struct FaultCell {
  // The value's two halves. Each has its own kRaised bit, as the host may see the writes in either
  // order.
  volatile uint64_t halves[2];

  // An earlier kernel's value stays. Of one kernel's threads, any may win, so a kernel that can
  // meet several values should first agree on one.
  HEDGEROW_DEVICE void Raise(uint64_t value) {
    if (halves[0] != 0) return;
    halves[1] = kRaised | (value >> 32);
    halves[0] = kRaised | (value & UINT32_MAX);
  }

  static constexpr uint64_t kRaised = uint64_t{1} << 32;
};

// A kernel's class holds one, passes cell() to its work, and throws from Check if it was raised.
class Fault {
 public:
  FaultCell* cell() {
    if (cell_.data() == nullptr) {
      FaultCell& fresh = *cell_.Reserve(1);
      fresh.halves[0] = 0;
      fresh.halves[1] = 0;
    }
    return cell_.data();
  }

  std::optional<uint64_t> raised() const {
    if (cell_.data() == nullptr) return std::nullopt;
    const uint64_t low = cell_.data()->halves[0];
    const uint64_t high = cell_.data()->halves[1];
    if (low == 0 || high == 0) return std::nullopt;
    return high << 32 | (low & UINT32_MAX);
  }

 private:
  Array<FaultCell, Memory::kPinned> cell_;
};

// Whether i is the lowest bad index. Then only one thread raises the fault, and it names the index
// that the CPU would. Good input costs a single test, and no index is scanned twice.
template <typename IsBad>
HEDGEROW_DEVICE bool IsFirstBad(int64_t i, const IsBad& is_bad) {
  if (!is_bad(i)) return false;
  while (--i >= 0) {
    if (is_bad(i)) return false;
  }
  return true;
}

}  // namespace hedgerow::gpu
