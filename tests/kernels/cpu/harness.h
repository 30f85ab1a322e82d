#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "kernels/cpu/function_ref.h"
#include "kernels/cpu/parallel.h"

// What the tests of the tuned kernels share.
namespace hedgerow::testing {

inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float kInf = std::numeric_limits<float>::infinity();

// Nothing, one, around 4, 8, 16 and 32 lanes, and more than one task.
inline constexpr int64_t kAwkwardSizes[] = {0, 1,  2,  3,  4,  5,  7,   8,
                                            9, 15, 16, 17, 31, 33, 101, cpu::kTaskElements + 3};

// Runs `body` once on each instruction set that both the build and this machine have.
void ForEachInstructionSet(FunctionRef<void()> body);

// On each instruction set, `compute` must give the same bits on 1, 2 and 7 threads.
void ExpectSameBitsOnAnyThreads(FunctionRef<std::vector<float>()> compute);

// Uniform in [low, high), and the same for the same arguments.
std::vector<float> RandomFloats(int64_t n, uint64_t seed, float low = -2, float high = 2);

// Integers in [low, high).
std::vector<int32_t> RandomIndices(int64_t n, uint64_t seed, int32_t low, int32_t high);

// Whether each value is within `tolerance` x max(`floor`, |expected|). NaN matches only NaN, and
// an infinity only itself.
::testing::AssertionResult Close(std::span<const float> actual, std::span<const double> expected,
                                 double tolerance, double floor = 1);

// Under AddressSanitizer, makes any access to the bytes an error, or legal again.
void SetPoisoned(const void* begin, size_t bytes, bool poisoned);

// An unaligned array between guards. All bytes start as 0xff, which is NaN or -1, so a stray read
// or a missed write spoils the result, and a stray write fails the test.
template <typename T>
class Guarded {
 public:
  explicit Guarded(int64_t size) : size_(size), storage_(size + 2 * kGuard) {
    std::memset(storage_.data(), 0xff, storage_.size() * sizeof(T));
    SetPoisoned(storage_.data(), kGuard * sizeof(T), true);
    SetPoisoned(data() + size_, kGuard * sizeof(T), true);
  }
  explicit Guarded(const std::vector<T>& values) : Guarded(std::ssize(values)) {
    std::copy(values.begin(), values.end(), data());
  }
  ~Guarded() {
    SetPoisoned(storage_.data(), storage_.size() * sizeof(T), false);
    EXPECT_TRUE(IsUntouched(storage_.data())) << "wrote before an array of " << size_;
    EXPECT_TRUE(IsUntouched(data() + size_)) << "wrote past an array of " << size_;
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;

  T* data() { return storage_.data() + kGuard; }
  std::vector<T> Values() { return {data(), data() + size_}; }

 private:
  static constexpr int64_t kGuard = 33;

  static bool IsUntouched(const T* guard) {
    return std::ranges::all_of(std::as_bytes(std::span(guard, kGuard)),
                               [](std::byte byte) { return byte == std::byte{0xff}; });
  }

  int64_t size_;
  std::vector<T> storage_;
};

// What `kernel` writes to a guarded array of `size` floats.
std::vector<float> Output(int64_t size, FunctionRef<void(float*)> kernel);

}  // namespace hedgerow::testing
