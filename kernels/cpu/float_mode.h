#pragma once

#include <cstdint>

namespace hedgerow::cpu {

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

}  // namespace hedgerow::cpu
