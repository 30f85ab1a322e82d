// A batch of columns from the Parquet helper, through the reader that frames use too.
#include "framework/base/error.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/support/wire_arrays.h"

namespace hedgerow::testing {
namespace {

std::vector<std::string> ParquetSeeds() { return {FuzzInput::Pack(0, {SampleWireBatch()})}; }

void RunParquet(FuzzInput& input) {
  constexpr int64_t kMostRows = 4;
  try {
    RowsOfWireBatch(input.part(0), kMostRows);
  } catch (const Error& error) {
    // Garbled output is the helper's fault, and not the input's.
    Refuse(error.what());
  }
}

[[maybe_unused]] const bool kParquetAdded = AddFuzzTarget({"parquet", ParquetSeeds, RunParquet});

}  // namespace
}  // namespace hedgerow::testing
