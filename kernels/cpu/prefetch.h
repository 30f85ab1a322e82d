#pragma once

#include <cstddef>
#include <cstdint>

namespace hedgerow::cpu {

// Prefetches the cache line at an address, which need not be valid.
inline void Prefetch(uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): arithmetic on an invalid pointer would be undefined
  __builtin_prefetch(reinterpret_cast<const void*>(address));
  // GCC finds a function or a loop that only prefetches to have no effect, and deletes it.
  asm volatile("");
}

inline void Prefetch(const void* address) { Prefetch(reinterpret_cast<uintptr_t>(address)); }

// Prefetches only into the second-level cache, for data that is needed later or is too large for
// the first.
inline void PrefetchFar(uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): as above
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
  asm volatile("");
}

// Prefetch for every line of a range that is not empty.
inline void PrefetchRange(uintptr_t first, size_t bytes) {
  constexpr size_t kLine = 64;
  for (size_t at = 0; at < bytes; at += kLine) Prefetch(first + at);
  Prefetch(first + bytes - 1);
}

}  // namespace hedgerow::cpu
