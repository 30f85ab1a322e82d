#include "jobs/scoring/scorer.h"
#include "tests/gpu/training.h"

namespace hedgerow::testing {
namespace {

using GpuUnseenTest = GpuTrainingTest;

TEST_F(GpuUnseenTest, CountsAreThoseOfTheCpu) {
  const Program program = Shipped("lr");
  WriteLog(32, 16);
  const Trained trained = Train(program, OnGpu());
  WriteLog(70, 16);
  const auto count = [&](const CompileOptions& options) {
    const Scorer scorer(program, source_.schema, options);
    std::map<std::string, std::pair<int64_t, int64_t>> counts;
    for (const UnseenColumn& column :
         scorer.Score(*trained.model, source_, [](const Batch&, auto /*values*/) {}).Worst()) {
      counts[column.name] = {column.values, column.unseen};
    }
    return counts;
  };
  const auto expected = count({});
  EXPECT_GT(expected.size(), 3);
  EXPECT_EQ(count(OnGpu()), expected);
}

}  // namespace
}  // namespace hedgerow::testing
