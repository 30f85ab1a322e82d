#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "framework/base/text.h"
#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Profiling : public ModelCommandTest {
 protected:
  Profiling() { Ok("hedgerow synth --rows=200 --out=log.tsv"); }

  static std::string Train(const std::string& flags) {
    return "hedgerow train models/fm.pbtxt --train=log.tsv --batch_size=50 " + flags;
  }

  // How often each stage and each type of operator ran. Fails unless each track's events nest.
  std::map<std::string, int> CountsInTrace() const {
    const nlohmann::json trace = nlohmann::json::parse(ReadFile(folder().Path("trace.json")));
    std::map<std::string, int> counts;
    std::map<int, std::vector<int64_t>> open_ends;
    for (const nlohmann::json& event : trace["traceEvents"]) {
      if (event["ph"] != "X") continue;
      const int64_t begin = std::llround(event["ts"].get<double>() * 1000);
      const int64_t end = begin + std::llround(event["dur"].get<double>() * 1000);
      std::vector<int64_t>& ends = open_ends[event["tid"]];
      while (!ends.empty() && ends.back() <= begin) ends.pop_back();
      EXPECT_TRUE(ends.empty() || end <= ends.back()) << event;
      ends.push_back(end);
      if (event["cat"] == "stage") ++counts[event["name"]];
      if (event["cat"] == "operator") ++counts[event["args"]["type"]];
    }
    return counts;
  }
};
using ProfilingThreads = Profiling;

TEST_F(ProfilingThreads, CountsStagesAndOperatorsAndChangesNoBit) {
  const std::string flags = "--epochs=2 --eval=log.tsv --threads=3 ";
  EXPECT_THAT(Ok(Train(flags + "--out=plain")).err, Not(HasSubstr("Profile")));
  const Outcome profiled = Ok(Train(flags + "--out=m --profile=trace.json"));
  EXPECT_EQ(JsonOf("diff plain m")["equal"], true);
  EXPECT_THAT(profiled.out, Not(HasSubstr("Profile")));
  EXPECT_THAT(profiled.err,
              AllOf(ContainsRegex("\n  parsing +8 "), ContainsRegex("\nsaving +1 "),
                    ContainsRegex(" unique_keys +8 [^\n]* ahead\n"), HasSubstr("serial share"),
                    HasSubstr("A step of training, as the mean of 6:"),
                    HasSubstr("A step of evaluation, as the mean of 1:"), Not(HasSubstr("GPU"))));
  const std::map<std::string, int> counts = CountsInTrace();
  EXPECT_EQ(counts.at("training"), 2);
  EXPECT_EQ(counts.at("first step"), 3);
  EXPECT_EQ(counts.at("step"), 6);
  EXPECT_EQ(counts.at("parsing"), 9);
  EXPECT_EQ(counts.at("unique_keys"), 9);
}

TEST_F(Profiling, TellsTheProductsOfALayerApart) {
  EXPECT_THAT(Ok("hedgerow train models/deepfm.pbtxt --train=log.tsv --profile").err,
              AllOf(ContainsRegex("\nfc2: h2 +fused_fc "),
                    ContainsRegex("\nfc2: [^ ]*@GRAD +gated_matmul "),
                    ContainsRegex("\nfc2: fc2.w@GRAD +matmul "), ContainsRegex("\nfc2.w +adam ")));
}

TEST_F(Profiling, LeavesStandardOutputAsItIs) {
  Ok(Train("--out=m"));
  for (const std::string& command :
       {std::string("hedgerow eval m --data=log.tsv"),
        std::string("hedgerow predict m --data=log.tsv"), Step("1, 2", "--fetch=loss")}) {
    const Outcome profiled = Ok(command + " --profile");
    EXPECT_EQ(profiled.out, Ok(command).out);
    EXPECT_THAT(profiled.err, ContainsRegex("\n  first step +1 ")) << command;
  }
}

TEST_F(Profiling, TheBareFlagTakesNoOperand) {
  EXPECT_THAT(Ok("hedgerow daily --profile models/lr.pbtxt --train=log.tsv --out=m").err,
              HasSubstr("operator in training"));
  EXPECT_THAT(Ok(Train("--profile=false && test ! -e false")).err, Not(HasSubstr("Profile")));
  ExpectRefusal(Train("--profile trace.json"), {"write --profile=trace.json"});
  EXPECT_THAT(Ok("hedgerow run --help").out, HasSubstr("  --profile[=FILE]\n      Print the"));
}

TEST_F(Profiling, RefusesAPathThatIsInUseBeforeAnyWork) {
  Ok(Train("--out=m && cksum log.tsv p.pbtxt >sums"));
  ExpectRefusal(Train("--profile=./log.tsv"), {"--profile", "already uses"});
  ExpectRefusal(Train("--log=x --profile=x"), {"--profile", "already uses"});
  ExpectRefusal(Train("--cache=x --profile=x"), {"--profile", "already uses"});
  ExpectRefusal(Train("--out=new --profile=new/trace.json"), {"--profile", "lies in"});
  ExpectRefusal(Train("--profile=missing/trace.json"), {"--profile"});
  ExpectRefusal("hedgerow predict m --data=log.tsv --profile=m/trace.json", {"lies in"});
  ExpectRefusal(Step("1", "--profile=p.pbtxt"), {"already uses"});
  ExpectRefusal("hedgerow run p.pbtxt --feed=- --profile=sums <sums", {"already uses"});
  ExpectRefusal(Train("--set=nothing=1 --profile=sums --overwrite"), {"nothing"});
  Ok("cksum log.tsv p.pbtxt | cmp - sums && test ! -e new");
}

TEST_F(Profiling, ARunThatFailsKeepsItsStatusAndItsProfile) {
  folder().Write("feed", "{\"ids\": [1]}\n{\"ids\": [2]}\nbroken\n");
  const Outcome failed = Shell("hedgerow run p.pbtxt --feed=feed --profile=trace.json");
  EXPECT_EQ(failed.status, 2);
  EXPECT_THAT(failed.err, AllOf(HasSubstr("operator in run"), HasSubstr("feed:3")));
  EXPECT_EQ(CountsInTrace().at("pull_rows"), 2);
}

TEST_F(Profiling, NamesStayText) {
  folder().Write("p.pbtxt", Program(R"(\"\033[2J)"));
  EXPECT_THAT(Ok(Step("1", "--profile=trace.json")).err, Not(HasSubstr("\033")));
  EXPECT_THAT(ReadFile(folder().Path("trace.json")), HasSubstr(R"(\"\u001b[2J)"));
  EXPECT_EQ(CountsInTrace().at("first step"), 1);
}

}  // namespace
}  // namespace hedgerow::testing
