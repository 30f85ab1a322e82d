// No output replaces a file of another kind, and pruning drops no row for lack of a count.
#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/model_command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

class SafeOutputsTest : public CommandTest {
 protected:
  SafeOutputsTest() {
    folder().Write("t.csv", "click,x,u\n1,2,a\n0,3,b\n");
    Ok("hedgerow train lr --train=t.csv --dense=x --out=m");
  }

  // The command ends where the name of its output goes.
  void ExpectToReplaceOnlyItsOwn(const std::string& command, const std::string& lookalike,
                                 const char* name = "out") const {
    const std::string line = StrCat("hedgerow ", command, name);
    for (const std::string& text : {std::string("click,u\n1,a\n"), lookalike}) {
      folder().Write(name, text);
      ExpectRefusal(line, {name, "--overwrite"});
      EXPECT_EQ(ReadFile(folder().Path(name)), text) << line;
    }
    Ok(StrCat(line, " --overwrite; ", line, "; : >", name, "; ", line));
  }

  std::string Mode(const char* path) const { return Ok(StrCat("stat -c %a ", path)).out; }
};

TEST_F(SafeOutputsTest, LogsReportsAndTraces) {
  const std::string events = R"({"event": "train", "user": 7})";
  ExpectToReplaceOnlyItsOwn("train lr --train=t.csv --log=", events);
  ExpectToReplaceOnlyItsOwn("train lr --train=t.csv --resume=m --log=", events + "\n");
  ExpectToReplaceOnlyItsOwn("train lr --train=t.csv --report=", "<!DOCTYPE html>\n<p>Home");
  ExpectToReplaceOnlyItsOwn("eval m --data=t.csv --report=", std::string("PAR1\0", 5));
  ExpectToReplaceOnlyItsOwn("predict m --data=t.csv --profile=", R"({"traceEvents":[]})");
}

TEST_F(SafeOutputsTest, Rows) {
  const std::string command = "export_rows m --out=";
  ExpectToReplaceOnlyItsOwn(command, "1\t0.5\n2\t0.25\n");
  ExpectToReplaceOnlyItsOwn(command, Ok("hedgerow " + command + "- | sed 's/$/\t1/'").out);
  ExpectToReplaceOnlyItsOwn(command, "0\t0.5\n1\t0.25\n2\t1\n");
  Ok("hedgerow train fm --train=t.csv --dense=x,click --label=u --positive=a --out=wider;"
     "hedgerow export_rows wider --table=linear.w --out=dense.npy");
  ExpectToReplaceOnlyItsOwn(command, ReadFile(folder().Path("dense.npy")), "out.npy");
  Ok("hedgerow train lr --train=t.csv --resume=m --out=m; hedgerow export_rows m --out=out");
}

TEST_F(SafeOutputsTest, SyntheticLogs) {
  std::string criteo = "1" + std::string(13, '\t');
  for (int i = 0; i < 26; ++i) criteo += "\t68fd1e64";
  ExpectToReplaceOnlyItsOwn("synth --rows=3 --out=", criteo + "\n");
  Ok("for seed in 2 3 4 5 6 7 8 9; do hedgerow synth --rows=1 --seed=$seed --out=out; done");
}

TEST_F(SafeOutputsTest, LegacyFiles) {
  ExpectToReplaceOnlyItsOwn("export_legacy m --parameter=linear.w --out=", std::string(64, '\0'));
  Ok("mkdir pass; cp t.csv pass/linear.w");
  ExpectRefusal("hedgerow export_legacy m --out=pass", {"pass/linear.w", "--overwrite"});
  EXPECT_EQ(Ok("ls pass").out, "linear.w\n");
}

TEST_F(SafeOutputsTest, OverwriteSparesWhatTheCommandReads) {
  for (const char* flag : {"--log", "--report", "--profile"}) {
    ExpectRefusal(StrCat("hedgerow train lr --train=t.csv --overwrite ", flag, "=t.csv"),
                  {"t.csv", "already uses"});
  }
  ExpectRefusal("hedgerow export_rows m --overwrite --out=$(ls m/*/manifest)", {"lies in 'm'"});
}

TEST_F(SafeOutputsTest, ExportsAreNoMoreReadableThanTheirModelOrTheOldFile) {
  const std::string exports =
      "umask 022; hedgerow export_rows m --out=rows; hedgerow export_legacy m --out=pass";
  Ok("chmod 755 m;" + exports);
  EXPECT_EQ(Mode("rows pass/linear.w"), "644\n644\n");
  Ok("chmod 600 rows pass/*;" + exports);
  EXPECT_EQ(Mode("rows pass/linear.w"), "600\n600\n");
  Ok("rm -r rows pass; chmod 750 m;" + exports);
  EXPECT_EQ(Mode("rows pass/linear.w"), "640\n640\n");
}

class UnknownCountTest : public ModelCommandTest {
 protected:
  std::string KeysAfterPruning() const {
    return Ok("hedgerow prune m --min_count=3 --out=small >&2;"
              "hedgerow export_rows small --out=- | cut -f1 | xargs")
        .out;
  }
};

TEST_F(UnknownCountTest, RowsFromAnExportStayHoweverOftenTheyWereTrainedSince) {
  Ok(Step("1, 2", "--out=old") + "; hedgerow export old --out=serving");
  Ok(Step("2, 3, 4, 4, 4", "--warm_start=serving --out=m"));
  EXPECT_EQ(KeysAfterPruning(), "1 2 4\n");
}

TEST_F(UnknownCountTest, ImportedRowsStay) {
  folder().Write("rows", "1\t5\t5\n7\t5\t5\n8\t5\t5\n");
  Ok(Step("1", "--out=m") + "; hedgerow import_rows m --from=rows");
  Ok(Step("8", "--load=m --out=m"));
  EXPECT_EQ(KeysAfterPruning(), "7 8\n");
}

TEST_F(UnknownCountTest, ABudgetGoesByTheOccurrencesSince) {
  Ok(Step("1, 2", "--out=old") + "; hedgerow export old --out=serving");
  Ok(Step(
      "2, 3, 3",
      "--warm_start=serving --out=m --set=emb.table.max_keys=2 --set=emb.table.evict_by=count"));
  EXPECT_EQ(Ok("hedgerow export_rows m --out=- | cut -f1 | xargs").out, "2 3\n");
}

}  // namespace
}  // namespace hedgerow::testing
