#include "jobs/editing/model_diff.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "jobs/editing/variables.h"
#include "tests/framework/checkpoint/sample_model.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/tables.h"

namespace hedgerow::testing {
namespace {

// Saves one row of zeros that has yet to catch up with the clock.
void SaveLaggingRow(FileSystem& files, const std::string& folder, double log_scale) {
  Scope scope;
  Table& table = scope.Add("t", Variable(MakeTable(2, 1, 1, DecayStampSlices()))).table();
  See(table, {1});
  std::fill_n(SlotOf(table, 1).row(), table.width(), 0.0F);
  table.SetClock({.decay = {.log_scale = log_scale}});
  Save(files, folder, scope);
}

TEST(DiffModels, ARowThatCatchesUpToNanEqualsItselfAndNoNumber) {
  MemoryFileSystem files;
  SaveLaggingRow(files, "overflows", 1000);
  SaveLaggingRow(files, "sound", -1);
  const SavedModel overflows(files, "overflows");
  EXPECT_TRUE(DiffModels(overflows, overflows).equal());
  EXPECT_EQ(DiffModels(overflows, SavedModel(files, "sound")).tables.at(0).weights.differing, 1);
}

}  // namespace
}  // namespace hedgerow::testing
