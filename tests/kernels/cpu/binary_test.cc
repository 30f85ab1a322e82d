#include "kernels/cpu/binary.h"

#include <cmath>
#include <tuple>

#include "tests/kernels/cpu/harness.h"
#include "tests/kernels/cpu/shapes.h"

namespace hedgerow::testing {
namespace {

using cpu::BinaryOp;

constexpr BinaryOp kBinaryOps[] = {BinaryOp::kAdd,  BinaryOp::kSub,   BinaryOp::kMul,
                                   BinaryOp::kDiv,  BinaryOp::kMax,   BinaryOp::kMin,
                                   BinaryOp::kLess, BinaryOp::kEqual, BinaryOp::kSecond};

float PlainBinary(BinaryOp op, float x, float y) {
  switch (op) {
    case BinaryOp::kAdd:
      return x + y;
    case BinaryOp::kSub:
      return x - y;
    case BinaryOp::kMul:
      return x * y;
    case BinaryOp::kDiv:
      return x / y;
    case BinaryOp::kMax:
      return std::isunordered(x, y) ? kNan : std::max(x, y);
    case BinaryOp::kMin:
      return std::isunordered(x, y) ? kNan : std::min(x, y);
    case BinaryOp::kLess:
      return x < y ? 1 : 0;
    case BinaryOp::kEqual:
      return x == y ? 1 : 0;
    case BinaryOp::kSecond:
      return y;
  }
  return kNan;
}

void CheckBinary(BinaryOp op, const std::vector<float>& x, const Extents& x_dims,
                 const std::vector<float>& y, const Extents& y_dims, const Extents& dims) {
  SCOPED_TRACE(::testing::PrintToString(std::tuple(op, x_dims, y_dims)));
  std::vector<double> expected(ElementCount(dims));
  for (int64_t i = 0; i < std::ssize(expected); ++i) {
    expected[i] =
        PlainBinary(op, x[BroadcastSource(i, dims, x_dims)], y[BroadcastSource(i, dims, y_dims)]);
  }
  Guarded left(x);
  Guarded right(y);
  ForEachInstructionSet([&] {
    const auto actual = Output(std::ssize(expected), [&](float* out) {
      cpu::Binary(op, left.data(), x_dims, right.data(), y_dims, out, dims);
    });
    EXPECT_TRUE(Close(actual, expected, 0));
  });
}

void CheckBinary(BinaryOp op, const Extents& x_dims, const Extents& y_dims, const Extents& dims) {
  CheckBinary(op, RandomFloats(ElementCount(x_dims), 1), x_dims,
              RandomFloats(ElementCount(y_dims), 2), y_dims, dims);
}

TEST(BinaryKernel, MatchesTheReferenceOnAwkwardSizes) {
  for (const BinaryOp op : kBinaryOps) {
    for (const int64_t n : kAwkwardSizes) {
      CheckBinary(op, {n}, {n}, {n});
      CheckBinary(op, {}, {n}, {n});
      CheckBinary(op, {n}, {1}, {n});
    }
  }
}

TEST(BinaryKernel, MatchesTheReferenceOnEveryPairOfSpecialValues) {
  const std::vector<float> values = {kNan, kInf, -kInf, 0, -0.0F, 1, -1, 1e30F, -1e30F};
  const int64_t n = std::ssize(values);
  for (const BinaryOp op : kBinaryOps) {
    CheckBinary(op, values, {n, 1}, values, {n}, {n, n});
    CheckBinary(op, values, {n}, values, {n, 1}, {n, n});
  }
}

TEST(BinaryKernel, BroadcastsAlongAnyAxesOfEitherInput) {
  for (const Extents& dims : {Extents{2, 3, 1, 17}, Extents{3, 2, 5, 1}, Extents{2, 0, 3, 2}}) {
    for (unsigned x_axes = 0; x_axes < 16; ++x_axes) {
      for (unsigned y_axes = 0; y_axes < 16; ++y_axes) {
        if ((x_axes & y_axes) != 0) continue;
        CheckBinary(BinaryOp::kSub, Collapse(dims, x_axes), Collapse(dims, y_axes), dims);
      }
    }
  }
}

TEST(BinaryKernel, BroadcastsAcrossTasksAndAtTheLargestRank) {
  CheckBinary(BinaryOp::kSub, {401, 1, 13}, {7, 13}, {401, 7, 13});
  const Extents dims(cpu::kMaxRank, 2);
  CheckBinary(BinaryOp::kSub, Collapse(dims, 0x55), Collapse(dims, 0xaa), dims);
}

TEST(BinaryKernel, WorksInPlace) {
  ForEachInstructionSet([] {
    Guarded x(RandomFloats(37, 1));
    Guarded y(RandomFloats(37, 2));
    const auto apart =
        Output(37, [&](float* out) { cpu::Binary(BinaryOp::kDiv, x.data(), y.data(), 37, out); });
    cpu::Binary(BinaryOp::kDiv, x.data(), y.data(), 37, y.data());
    EXPECT_EQ(y.Values(), apart);
  });
}

TEST(BinaryKernel, BroadcastIgnoresWhatTheOutputHeld) {
  Guarded x(std::vector<float>{1, 2});
  const auto repeat = [&](const Extents& x_dims) {
    return Output(4, [&](float* out) { cpu::Broadcast(x.data(), x_dims, out, Extents{2, 2}); });
  };
  ForEachInstructionSet([&] {
    EXPECT_EQ(repeat({2}), (std::vector<float>{1, 2, 1, 2}));
    EXPECT_EQ(repeat({2, 1}), (std::vector<float>{1, 1, 2, 2}));
    EXPECT_EQ(repeat({}), (std::vector<float>{1, 1, 1, 1}));
  });
}

TEST(BinaryKernelThreads, GivesTheSameBits) {
  const Extents dims = {1001, 101};
  const auto x = RandomFloats(ElementCount(dims), 1);
  const auto y = RandomFloats(101, 2);
  ExpectSameBitsOnAnyThreads([&] {
    return Output(ElementCount(dims), [&](float* out) {
      cpu::Binary(BinaryOp::kDiv, x.data(), dims, y.data(), Extents{101}, out, dims);
    });
  });
}

}  // namespace
}  // namespace hedgerow::testing
