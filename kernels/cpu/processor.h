#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace hedgerow::cpu {

// What kernels ask of the processor itself: its instruction set, float mode, caches and registers.

// The instruction set that the kernels use on this processor, such as "AVX2".
std::string InstructionSet();

// Treats denormal floats as zero on this thread while it lives. Decaying optimizer state drifts
// into that range, where arithmetic is many times slower. Every task of parallel.h runs under
// one, so a result never depends on the thread that computed it.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(Read()) {
    if ((saved_ & kFlushBits) != kFlushBits) Write(saved_ | kFlushBits);
  }
  ~FlushDenormals() {
    if ((saved_ & kFlushBits) != kFlushBits) Write(saved_);
  }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint64_t kFlushBits = 0x8040;  // MXCSR: flush to zero, denormals are zero
  static uint64_t Read() { return __builtin_ia32_stmxcsr(); }
  static void Write(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr uint64_t kFlushBits = 1 << 24;  // FPCR: flush to zero
  static uint64_t Read() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void Write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
  static constexpr uint64_t kFlushBits = 0;
  static uint64_t Read() { return 0; }
  static void Write(uint64_t /*mode*/) {}
#endif

  uint64_t saved_;
};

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

// Scratch memory that starts on a cache line, and only ever grows.
class AlignedFloats {
 public:
  // The floats hold arbitrary values, and last until the next call.
  float* Take(int64_t count) {
    constexpr size_t kAlignment = 64;
    const size_t needed = static_cast<size_t>(count) + kAlignment;
    if (storage_.size() < needed) storage_.resize(needed);
    void* start = storage_.data();
    size_t bytes = storage_.size() * sizeof(float);
    return static_cast<float*>(std::align(kAlignment, 1, start, bytes));
  }

 private:
  std::vector<float> storage_;
};

// Four floats in a register, for kernels that only move data and so gain little from a version
// for each instruction set.

using FloatQuad = float __attribute__((vector_size(4 * sizeof(float))));

inline FloatQuad LoadQuad(const float* from) {
  FloatQuad quad;
  std::memcpy(&quad, from, sizeof(quad));
  return quad;
}
inline void StoreQuad(FloatQuad quad, float* to) { std::memcpy(to, &quad, sizeof(quad)); }

// a0 b0 a1 b1, and a2 b2 a3 b3.
inline FloatQuad ZipLow(FloatQuad a, FloatQuad b) {
  return __builtin_shufflevector(a, b, 0, 4, 1, 5);
}
inline FloatQuad ZipHigh(FloatQuad a, FloatQuad b) {
  return __builtin_shufflevector(a, b, 2, 6, 3, 7);
}

// a0 a2 b0 b2, and a1 a3 b1 b3.
inline FloatQuad Evens(FloatQuad a, FloatQuad b) {
  return __builtin_shufflevector(a, b, 0, 2, 4, 6);
}
inline FloatQuad Odds(FloatQuad a, FloatQuad b) {
  return __builtin_shufflevector(a, b, 1, 3, 5, 7);
}

// For each byte, the positions of its set bits, and then zeros. It turns a mask into lanes.
alignas(64) inline constexpr auto kSetBits = [] {
  std::array<std::array<int32_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned rest = byte, i = 0; rest != 0; rest &= rest - 1, ++i) {
      table[byte][i] = std::countr_zero(rest);
    }
  }
  return table;
}();

}  // namespace hedgerow::cpu
