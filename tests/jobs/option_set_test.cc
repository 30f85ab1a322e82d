#include "jobs/options/option_set.h"

#include <gmock/gmock.h>

namespace hedgerow::jobs {
namespace {

TEST(AsKeywords, RespellsFlagsAndLeavesQuotedTextAndCommands) {
  const std::pair<const char*, const char*> cases[] = {
      {"--patience needs --eval.", "`patience` needs `eval`."},
      {"--train: the model's --set=fc1.size=8, or (--out=a.b)",
       "`data`: the model's `overrides=fc1.size=8`, or (`out=a.b`)"},
      {R"('it\'s --out' a--b -- --1 --out)", R"('it\'s --out' a--b -- --1 `out`)"},
      {"`hedgerow rollback --day` or --keep", "`hedgerow rollback --day` or `keep`"}};
  for (const auto& [message, expected] : cases) {
    EXPECT_EQ(AsKeywords(message), expected);
    EXPECT_EQ(AsKeywords(expected), expected);
  }
}

}  // namespace
}  // namespace hedgerow::jobs
