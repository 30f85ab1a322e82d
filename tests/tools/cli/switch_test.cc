#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ::testing::StartsWith;
using SwitchTest = CommandTest;

TEST_F(SwitchTest, TakesAnAnswerInAnyCaseOrByItsFirstLetter) {
  const std::string expanded = Ok("hedgerow check lr --expand").out;
  for (const char* yes : {"True", "YES", "t", "y", "1"}) {
    EXPECT_EQ(Ok(StrCat("hedgerow check lr --expand=", yes)).out, expanded) << yes;
  }
  for (const char* no : {"False", "NO", "f", "n", "0"}) {
    EXPECT_THAT(Ok(StrCat("hedgerow check lr --expand=", no)).out, StartsWith("lr is valid")) << no;
  }
}

}  // namespace
}  // namespace hedgerow::testing
