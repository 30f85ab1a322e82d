#include <gmock/gmock.h>

#include "tests/support/mpi_command.h"

namespace hedgerow::testing {
namespace {

class RankFaults : public MpiCommandTest {
 protected:
  static constexpr const char* kTrain = "train models/fm.pbtxt --train=train.tsv ";
  // Far too long to end by itself.
  static constexpr const char* kLongRun =
      "train models/fm.pbtxt --train=train.tsv --batch_size=100 --epochs=100000 --out=m "
      "--save_every=0.05s --rank_timeout=5";

  void ExpectOneRefusal(const std::string& command, const char* cause) const {
    const Outcome outcome = Shell(command);
    EXPECT_EQ(outcome.status, 2) << command << "\n" << outcome.err;
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(cause));
    EXPECT_EQ(outcome.err.find("hedgerow: "), outcome.err.rfind("hedgerow: ")) << outcome.err;
  }

  // Sends the signal to the second of two ranks, once they have saved.
  Outcome RunUntilSignal(const char* signal) const {
    return Shell(StrCat(On(1, kLongRun), " : -np 1 sh -c 'echo $$ >pid; exec hedgerow ", kLongRun,
                        "' &\nuntil [[ -e m/hedgerow-current ]]; do kill -0 $!; sleep 0.05; done\n",
                        "kill -", signal, " $(<pid); wait $!"));
  }

  // The saved run goes on to the model of a run that nothing disturbed.
  void ExpectResumable() const {
    const nlohmann::json saved = Ok("hedgerow inspect m --json").Json();
    ASSERT_GT(saved["step"], 0);
    const std::string epochs = StrCat("--epochs=", saved["step"].get<int>() / 10 + 1);
    Ok(On(2, kTrain + epochs + " --resume=m --out=m"));
    Ok(On(2, kTrain + epochs + " --batch_size=100 --out=whole"));
    EXPECT_EQ(Predictions("m"), Predictions("whole"));
  }

  void CutBetweenMachines(const char* fault, const char* message) const {
    if (Shell("unshare -rnmu ip link add near type veth peer name far").status != 0) {
      GTEST_SKIP() << "this system does not let a user make network namespaces";
    }
    const Outcome outcome = Shell(StrCat(SourcePath("tests/support/two_machines.sh"), " ", fault,
                                         " m/hedgerow-current hedgerow ", kLongRun));
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(message));
    ExpectResumable();
  }
};

TEST_F(RankFaults, ABadLineInOneShareIsReportedOnceAsInAPlainRun) {
  Ok("sed -i '990s/^./x/' train.tsv");
  const std::string train = std::string(kTrain) + "--batch_size=100 --out=m";
  const Outcome plain = Shell("hedgerow " + train);
  ASSERT_THAT(plain.err, ::testing::HasSubstr("990"));
  ExpectOneRefusal(On(3, train),
                   ("rank 2: " + plain.err.substr(plain.err.find("train.tsv:"))).c_str());
  Ok("test ! -e m");
  EXPECT_EQ(Ok(On(3, train + " --max_bad_lines=1 --json")).Json()["examples"], 999);
}

TEST_F(RankFaults, ABadEvaluationCostsNoModel) {
  Ok("sed -i '300s/^./x/' test.tsv; cat train.tsv train.tsv test.tsv >long.tsv");
  ExpectOneRefusal(On(2, std::string(kTrain) + "--eval=long.tsv --epochs=2 --log=log --out=m"),
                   "training goes on");
  Ok("hedgerow verify m");
}

TEST_F(RankFaults, RanksThatDisagreeAreRefused) {
  const std::string train = kTrain;
  ExpectOneRefusal(OnTwo(train, "train models/lr.pbtxt --train=train.tsv"), "on the program");
  ExpectOneRefusal(OnTwo(train, train + "--batch_size=7"), "on --batch_size");
  ExpectOneRefusal(OnTwo(train, "train models/fm.pbtxt --train=test.tsv"), "on the file");
  ExpectOneRefusal(OnTwo(train, "train models/fm.pbtxt --train=gone.tsv"), "gone.tsv");
  ExpectOneRefusal(OnTwo(train, train + "--nonsense"), "--nonsense");
  Ok("cp train.tsv copy.tsv; " + OnTwo(train, "train models/fm.pbtxt --train=copy.tsv"));
}

TEST_F(RankFaults, FilesThatDifferOnlyBetweenTheirSamplesAreRefused) {
  Ok("hedgerow synth --rows=20000 --out=a.tsv; sed '1777y/0123456789/1032547698/' a.tsv >b.tsv");
  ExpectOneRefusal(
      OnTwo("train models/lr.pbtxt --train=a.tsv", "train models/lr.pbtxt --train=b.tsv"),
      "disagree on the data");
}

TEST_F(RankFaults, RanksThatSeeDifferentFoldersAreRefused) {
  const std::string train = "hedgerow train ../models/fm.pbtxt --train=../train.tsv --out=m";
  ExpectOneRefusal(
      StrCat("mkdir a b; ", Mpirun(), "-np 1 -wdir a ", train, " : -np 1 -wdir b ", train), "rank");
  Ok("test ! -e a/m -a ! -e b/m");
}

TEST_F(RankFaults, WhatCannotBeSharedIsRefused) {
  ExpectOneRefusal(On(2, "synth --rows=5 --out=x.tsv"), "runs as one process");
  ExpectOneRefusal(On(2, "train models/fm.pbtxt --train=-"), "is a stream");
}

TEST_F(RankFaults, ALaunchWithoutTheModuleIsAnError) {
  Ok(StrCat("mkdir bare; cp ", BuildPath("{hedgerow,libhedgerow.so}"), " bare"));
  const std::string train = std::string("bare/hedgerow ") + kTrain + "--out=m";
  ExpectRefusal("SLURM_STEP_NUM_TASKS=2 " + train, {"one of 2 ranks", "libhedgerow_mpi.so"});
  Ok("test ! -e m; SLURM_NTASKS=2 " + train);
}

TEST_F(RankFaults, ASignalToOneRankStopsAndSavesAll) {
  const Outcome outcome = RunUntilSignal("TERM");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("and saved in m"));
  ExpectResumable();
}

TEST_F(RankFaults, ASignalEndsAnEvaluationBetweenEpochs) {
  // Only the second rank is told, once the first epoch's line is in the log.
  const std::string run =
      StrCat(kTrain, "--epochs=2 --batch_size=1000 --eval=many --log=log --out=m");
  Ok("mkdir many; hedgerow synth --rows=20000 --out=one; for i in {1..200}; do ln one many/$i; "
     "done");
  const Outcome outcome =
      Shell(StrCat(On(1, run), " : -np 1 sh -c 'echo $$ >pid; exec hedgerow ", run,
                   "' &\nuntil [[ -s log ]]; do kill -0 $!; sleep 0.02; done; sleep 0.1; kill "
                   "$(<pid); wait $!"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("after step 1, and saved in m"));
  Ok("! grep eval log");
}

TEST_F(RankFaults, AFrozenRankEndsTheJob) {
  const Outcome outcome = RunUntilSignal("STOP");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("has not heard from rank 1 for 5 s"));
  ExpectResumable();
}

TEST_F(RankFaults, AKilledRankEndsAJobOverTcp) { CutBetweenMachines("kill", "signal 9"); }

TEST_F(RankFaults, ACutLinkEndsAJobOverTcp) { CutBetweenMachines("cut", "lost communication"); }

}  // namespace
}  // namespace hedgerow::testing
