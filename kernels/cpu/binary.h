#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace hedgerow::cpu {

inline constexpr int kMaxRank = 8;

using Dims = std::span<const int64_t>;

// kLess and kEqual give 1 or 0. kSecond gives y, which broadcasts it.
enum class BinaryOp : uint8_t { kAdd, kSub, kMul, kDiv, kMax, kMin, kLess, kEqual, kSecond };

// out = x op y, with NumPy's broadcasting of both to `out_dims`. `out` may be an input that has
// those dimensions.
void Binary(BinaryOp op, const float* x, Dims x_dims, const float* y, Dims y_dims, float* out,
            Dims out_dims);

// The same for three arrays of n elements.
void Binary(BinaryOp op, const float* x, const float* y, int64_t n, float* out);

// average += share (x - average)
void MoveTowards(const float* x, float share, int64_t n, float* average);

// Repeats `x` to fill `out_dims`.
void Broadcast(const float* x, Dims x_dims, float* out, Dims out_dims);

// The output's axes from the innermost outwards, with neighbours merged wherever both inputs walk
// them as one. A stride of 0 broadcasts.
struct BroadcastPlan {
  struct Axis {
    int64_t extent = 1;
    int64_t x_stride = 1;
    int64_t y_stride = 1;
  };
  std::array<Axis, kMaxRank> axes;
  size_t rank = 0;
  int64_t elements = 1;
};

// For two inputs that broadcast to `out_dims`.
BroadcastPlan PlanBroadcast(Dims x_dims, Dims y_dims, Dims out_dims);

}  // namespace hedgerow::cpu
