#include <gmock/gmock.h>

#include "tests/fuzz/fuzz_target.h"

namespace hedgerow::testing {
namespace {

TEST(FuzzInput, GivesBackWhatWasPacked) {
  const std::string bytes = FuzzInput::Pack(2 + 3 * 4, {"a", "", "bc"});
  FuzzInput input(bytes);
  EXPECT_EQ(input.Choose(3), 2);
  EXPECT_EQ(input.Choose(5), 4);
  EXPECT_THAT(input.parts(), ::testing::ElementsAre("a", "", "bc"));
  EXPECT_EQ(input.part(3), "");
}

// A seed that is refused would leave the fuzzer outside the code that it is meant for.
TEST(FuzzTargets, AcceptTheirSeedsAndSurviveHalfOfEach) {
  ASSERT_FALSE(FuzzTargets().empty());
  for (const FuzzTarget& target : FuzzTargets()) {
    int number = 0;
    for (const std::string& seed : target.seeds()) {
      SCOPED_TRACE(StrCat(target.name, ", seed ", ++number));
      EXPECT_NO_THROW(RunFuzzTarget(target, seed));
      const std::string half = seed.substr(0, seed.size() / 2);
      EXPECT_NO_THROW(Accepts([&] { RunFuzzTarget(target, half); }));
    }
  }
}

}  // namespace
}  // namespace hedgerow::testing
