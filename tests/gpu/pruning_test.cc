#include <gmock/gmock.h>

#include "framework/base/error.h"
#include "tests/gpu/harness.h"

namespace hedgerow::testing {
namespace {

using GpuPruning = GpuTest;

std::string PrunedNetwork(const std::string& settings) {
  const std::string hook =
      StrCat(R"(param { hook { type: "pruning" sparsity_ratio: 0.6 )", settings, " } } }");
  return StrCat(R"(var { name: "x" shape: [-1, 3] })", R"(var { name: "a.w" )", hook,
                R"(var { name: "b.w" )", hook, R"(
    op { name: "a" type: "fc" input: "x" output: "h" attr { name: "size" i: 7 } }
    op { name: "b" type: "fc" input: "h" output: "y" attr { name: "size" i: 2 } }
    op { type: "square" input: "y" output: "squares" }
    op { type: "reduce_sum" input: "squares" output: "loss" }
    train { loss: "loss" optimizer { type: "adam" learning_rate: 0.05 } })");
}

TEST_F(GpuPruning, ChoosesAndHoldsTheMasksOfTheCpu) {
  const std::vector<std::string> feeds(7, R"({"x": [[1, -2, 0.5], [0.25, 1, 3]]})");
  for (const char* settings :
       {"", R"(group: "all" delay_steps: 1 ramp_steps: 4 interval_steps: 2)"}) {
    SCOPED_TRACE(settings);
    EXPECT_THAT(ExpectParity(PrunedNetwork(settings), {"loss", "a.w"}, feeds, 1e-4),
                ::testing::IsSupersetOf({"prune", "mask_gradient", "mask_parameter"}));
  }
}

}  // namespace
}  // namespace hedgerow::testing
