#include <gmock/gmock.h>

#include "framework/base/error.h"
#include "tests/support/wire_arrays.h"

namespace hedgerow::testing {
namespace {

TEST(ParquetStream, DecodesEachLayout) {
  EXPECT_THAT(RowsOfWireBatch(SampleWireBatch()),
              ::testing::ElementsAre(
                  "a|-1|true|hi|bc|[-1,]|[3]|[a]|a|-2.56|1969-12-31 23:59:59.999000+00:00",
                  "bc||false|thirteenbytes|bc|[]|[]|[bc]||0.05|",
                  "|3|false||a|[3]|[-1]|[]||0.00|1970-01-02 00:00:00+00:00"));
}

TEST(ParquetStream, NeverTakesACutBatchForAWholeOne) {
  const std::string whole = SampleWireBatch();
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(RowsOfWireBatch(whole.substr(0, size)), Error) << size;
  }
}

// A sanitizer sees any read outside the bytes.
TEST(ParquetStream, StaysInsideADamagedBatch) {
  const std::string whole = SampleWireBatch();
  size_t refused = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ (at % 2 == 0 ? 0x10 : 0x80));
    try {
      RowsOfWireBatch(bytes);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
}

}  // namespace
}  // namespace hedgerow::testing
