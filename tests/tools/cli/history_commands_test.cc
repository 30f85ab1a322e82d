#include <gmock/gmock.h>

#include "tests/framework/checkpoint/sample_chain.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

class HistoryCommands : public CommandTest {
 protected:
  Image Held(const char* model) const { return ImageOf(LocalFileSystem(), folder().Path(model)); }

  const std::vector<Image> days_ =
      SaveDays(LocalFileSystem(), folder().Path("run"), {.deltas = 4}, 5);
};

TEST_F(HistoryCommands, ApplyMergeAndRollBackAChain) {
  Ok("hedgerow apply copy run/hedgerow-00000[12]/; hedgerow merge copy --out=flat");
  EXPECT_TRUE(Held("flat") == days_[1]);
  EXPECT_THAT(Ok("hedgerow merge copy; hedgerow apply copy run/hedgerow-00000[2-5]").err,
              HasSubstr("Applied 3 of 4"));
  EXPECT_TRUE(Held("copy") == days_[4]);
  Ok("hedgerow rollback copy");
  EXPECT_TRUE(Held("copy") == days_[3]);
  Ok("hedgerow rollback copy --to=3");
  EXPECT_TRUE(Held("copy") == days_[1]);
}

TEST_F(HistoryCommands, VerifyListsTheGenerationsOrNamesTheDamage) {
  const nlohmann::json kept = Ok("hedgerow verify run --json").Json()["generations"];
  ASSERT_EQ(kept.size(), 5);
  EXPECT_EQ(kept[1]["kind"], "delta");
  EXPECT_EQ(kept[1]["parent"], kept[0]["id"]);
  const std::string parent = kept[0]["id"];
  EXPECT_THAT(Ok("hedgerow verify run/hedgerow-000001").out, HasSubstr(parent));
  ExpectRefusal("hedgerow verify run/hedgerow-000002", {parent.c_str()});
  ExpectRefusal("hedgerow apply copy run/hedgerow-000002", {parent.c_str()});
  ExpectRefusal("truncate -s -1 run/hedgerow-000004/table-0; hedgerow verify run",
                {"run/hedgerow-000004/table-0"});
}

TEST_F(HistoryCommands, AMissingModelIsRefusedAndNotCreated) {
  for (const char* command : {"merge", "merge --out=flat", "rollback", "verify"}) {
    ExpectRefusal(StrCat("hedgerow ", command, " nothing"), {"nothing: there is no such model"});
  }
  Ok("test ! -e nothing -a ! -e flat");
}

TEST_F(HistoryCommands, AChainOpensPastTheSoftLimitOnOpenFiles) {
  EXPECT_THAT(Ok("ulimit -Sn 12; hedgerow verify run").out, HasSubstr("is sound"));
}

}  // namespace
}  // namespace hedgerow::testing
