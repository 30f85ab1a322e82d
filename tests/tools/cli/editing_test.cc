#include <gmock/gmock.h>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using EditCommand = ModelCommandTest;

TEST_F(EditCommand, ShrinkRemovesOldKeysAndLeavesTheSourceOfOut) {
  TrainThreeDays();
  ExpectRefusal("hedgerow shrink m", {"shrink_days", "--days"});
  ExpectRefusal("hedgerow shrink m --days=0", {"--days"});
  const nlohmann::json removed = JsonOf("shrink m --days=2 --out=n");
  EXPECT_EQ(removed["removed_keys"], 1);
  EXPECT_EQ(removed["tables"]["emb"]["removed_waiting"], 1);
  EXPECT_EQ(RowsOf("n"), "2\t0.5\t0.5\n3\t0\t0\n");
  EXPECT_TRUE(JsonOf("diff m n")["differing"].empty());
  EXPECT_EQ(Ok("hedgerow shrink m --days=1").out, "Removed 2 rows and 1 waiting keys from 'emb'\n");
  EXPECT_EQ(RowsOf("m"), "3\t0\t0\n");
}

TEST_F(EditCommand, ShrinkFollowsTheProgramsSetting) {
  TrainThreeDays();
  Ok(Step("3", "--load=m --out=m --set=emb.table.shrink_days=2"));
  EXPECT_EQ(JsonOf("shrink m")["removed_keys"], 1);
}

TEST_F(EditCommand, EraseTakesKeysFromAFlagOrAFile) {
  TrainThreeDays();
  EXPECT_EQ(Ok("hedgerow erase m --keys='1, 8,77'").out,
            "Removed 1 rows and 1 waiting keys from 'emb'\n");
  EXPECT_EQ(JsonOf(R"(erase m --from=<(printf 'id\r\n2\r\n2'))")["removed_keys"], 1);
  ExpectRefusal("hedgerow erase m", {"--keys"});
  ExpectRefusal("hedgerow erase m --keys=3,4.0", {"--keys", "float"});
  ExpectRefusal("hedgerow erase m --from=- <<<3,4", {"standard input:1", "one key"});
  ExpectRefusal("hedgerow erase absent --keys=3", {"absent", "no such model"});
  EXPECT_EQ(RowsOf("m"), "3\t0\t0\n");
}

TEST_F(EditCommand, KeepsTheFoldersHistoryAndRespectsItsLock) {
  Ok(Step("1, 2, 3, 4", "--out=m"));
  const auto kept = [&] { return JsonOf("inspect m")["generations"].size(); };
  Ok("hedgerow erase m --keys=1");
  EXPECT_EQ(kept(), 1);
  Ok("hedgerow shrink m --days=9; hedgerow erase m --keys=2; hedgerow erase m --keys=3");
  EXPECT_EQ(kept(), 2);
  EXPECT_NE(Shell("flock m hedgerow erase m --keys=4").status, 0);
  EXPECT_EQ(RowsOf("m"), "4\t0.75\t0.75\n");
}

TEST_F(EditCommand, ImportingAnExportChangesNothing) {
  TrainThreeDays("--set=train.optimizer.type=adam");
  Ok("for name in emb w; do for file in rows.txt rows.npy; do "
     "hedgerow export_rows m --table=$name --out=$file; "
     "hedgerow import_rows m --table=$name --from=$file --out=n; hedgerow diff m n | grep equal; "
     "done; done");
  EXPECT_EQ(JsonOf("import_rows m --from=<(gzip <<<$'3 1 2\\n4 3 4')"),
            nlohmann::json::parse(R"({"added": 1, "replaced": 1})"));
  EXPECT_THAT(RowsOf("m"), ::testing::EndsWith("3\t1\t2\n4\t3\t4\n"));
}

TEST_F(EditCommand, ABadImportOrExportChangesNothing) {
  Ok(Step("1", "--out=m --set=w.param.hook.type=pruning --set=w.param.hook.sparsity_ratio=0.5"));
  Ok("cp -r m before; ln -s p.pbtxt link");
  ExpectRefusal("hedgerow import_rows m --from=- <<<$'1 2 3\\n2 3'", {"standard input:2"});
  ExpectRefusal("hedgerow import_rows m --table=w --from=- <<<'0 1 1'", {"pruned"});
  ExpectRefusal("hedgerow export_rows m --out=link", {"link"});
  ExpectRefusal("hedgerow export_rows m --out=no/rows", {"no folder"});
  ExpectRefusal("hedgerow export_rows m --table=emv --out=-", {"did you mean 'emb'"});
  Ok("diff -r m before");
}

}  // namespace
}  // namespace hedgerow::testing
