#include "kernels/cpu/copy.h"

#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

void CheckCopyRows(int64_t rows, int64_t row_bytes) {
  const int64_t from_stride = row_bytes + 3;
  const int64_t to_stride = row_bytes + 1;
  Guarded<std::byte> from(rows * from_stride);
  for (int64_t i = 0; i < rows * from_stride; ++i) from.data()[i] = static_cast<std::byte>(i % 251);
  Guarded<std::byte> to(rows * to_stride);
  std::vector<std::byte> expected = to.Values();
  for (int64_t i = 0; i < rows; ++i) {
    std::copy_n(from.data() + i * from_stride, row_bytes, expected.data() + i * to_stride);
  }
  cpu::CopyRows(from.data(), from_stride, to.data(), to_stride, rows, row_bytes);
  EXPECT_TRUE(to.Values() == expected) << rows << " rows of " << row_bytes;
}

TEST(CopyKernel, CopiesRowsAndLeavesTheGapsBetweenThem) {
  for (const int64_t size : kAwkwardSizes) {
    CheckCopyRows(size, 3);
    CheckCopyRows(3, size);
  }
}

TEST(CopyKernelThreads, CopiesEveryRow) {
  for (const int threads : {1, 2, 7})
    cpu::RunWithThreads(threads, [] { CheckCopyRows(1001, 403); });
}

}  // namespace
}  // namespace hedgerow::testing
