#include "executor/program/program_io.h"
#include "executor/program/program_proto.h"
#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/ctr_runner.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

auto Compiling(const std::string& program) {
  return [program] { ProgramRunner(program, {}); };
}

TEST(CtrSettings, AreRefusedOutOfRange) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"embedx_dim: 0", "embedx_dim is 0"},
      {"embedx_dim: 2 slot_dims: 2", "not both"},
      {"slot_dims: [2, -1]", "slot_dims is -1"},
      {"slot_dims: [0, 0]", "all 0"},
      {"click_coeff: -1", "click_coeff is -1"},
      {"nonclk_coeff: inf", "nonclk_coeff is inf"},
      {"embedx_threshold: nan", "embedx_threshold is nan"},
      {"show_click_decay_rate: 0", "show_click_decay_rate is 0"},
      {"show_click_decay_rate: 1.5", "show_click_decay_rate is 1.5"},
      {"delete_after_unseen_days: -1", "delete_after_unseen_days is -1"},
      {"delta_keep_days: -1", "delta_keep_days is -1"},
      {"embedx_dim: 2 embedx_optimizer { type: 'adagard' }", "did you mean 'adagrad'"},
      {"embedx_dim: 2 embedx_optimizer { beta1: 0.5 }", "beta1"},
      {"embedx_dim: 2 embedx_initializer { type: 'none' }", "'none'"}};
  for (const auto& [ctr, message] : cases) {
    EXPECT_THAT(Compiling(CtrProgram{.ctr = ctr}.Text()), Refuses("test.pbtxt:1", "'emb", message));
  }
  const CtrProgram two_ages{.ctr = "delete_after_unseen_days: 3", .table = "shrink_days: 3"};
  EXPECT_THAT(Compiling(two_ages.Text()), Refuses("shrink_days", "not both"));
}

TEST(CtrSettings, SurviveBeingWritten) {
  const std::string ctr =
      R"(slot_dims: 4 slot_dims: 0 embedx_initializer { type: "gaussian_random" std: 2 } )"
      R"(embedx_optimizer { type: "" learning_rate: 1 } embedx_threshold: 1 nonclk_coeff: 2 )"
      "click_coeff: 3 show_click_decay_rate: 0.5 delete_threshold: 5 delete_after_unseen_days: 6 "
      "base_threshold: 7 delta_keep_days: 8 delta_threshold: 9";
  const proto::ProgramDesc written =
      ToProto(ParseProgram(CtrProgram{.ctr = ctr}.Text(), "test.pbtxt"));
  EXPECT_EQ(written.var(0).table().ctr().ShortDebugString(), ctr);
}

TEST(CtrPrograms, AreRefusedIfTheyMisuseTheTable) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"var { name: 'emb.vector2' shape: 1 }", "the vectors of 'emb' have that name"},
      {"var { name: 'b' type: SELECTED_ROWS shape: [-1, 8] table { ctr {} } }", "embedx_dim"},
      {"var { name: 'b' table { ctr {} } }", "SELECTED_ROWS"},
      {"op { type: 'lookup_sparse_table' input: ['emb', 'ids'] output: 'x' }", "ctr_lookup"},
      {"op { type: 'shrink' input: 'emb.vector2' }", "is a part of 'emb'"},
      {"op { type: 'ctr_lookup' input: ['label', 'ids'] output: 'x' }", "a table with `ctr`"},
      {"op { type: 'ctr_lookup' input: ['emb', 'ids'] output: 'x' attr { name: 'widths' ints: 9 } "
       "}",
       "'widths'"},
      {"var { name: 'b' dtype: INT64 shape: [-1, 2, 2] } op { type: 'ctr_lookup' input: ['emb', "
       "'b'] output: 'x' }",
       "[examples, fields]"},
      {"var { name: 'p' type: SELECTED_ROWS shape: [-1, 6] } op { type: 'ctr_push' input: ['emb', "
       "'p'] output: ['x', 'y', 'z'] }",
       "needs 2"}};
  for (const auto& [more, message] : cases) {
    EXPECT_THAT(Compiling(CtrProgram().Text() + more), Refuses("test.pbtxt:", message));
  }
  std::string unlabelled = CtrProgram().Text();
  const std::string label = R"(, "label")";
  unlabelled.erase(unlabelled.find(label), label.size());
  EXPECT_THAT(Compiling(unlabelled), Refuses("test.pbtxt:5", "needs the input Label"));
}

TEST(CtrPrograms, RefuseBatchesThatDoNotFit) {
  for (const std::vector<std::string>& disabled : {std::vector<std::string>(), OptionalPasses()}) {
    CtrRunner ctr({.ctr = "slot_dims: [2]"}, {.disabled_passes = disabled});
    EXPECT_THAT([&] { ctr.Step({{2, {{5}}}}); }, Refuses("Label holds 2"));
    EXPECT_THAT([&] { ctr.Step({{1, {{5}, {5}}}}); }, Refuses("slot 1", "only 1 slot_dims"));
    const char* two_labels =
        R"({"ids": {"data": [5], "lod": [[0, 1], [0, 1]]}, "label": [1, 0], "slopes": [[0, 0, 0, 0, 0]]})";
    EXPECT_THAT([&] { ctr.runner().Step(two_labels); }, Refuses("Label has shape [2]", "[1, 1]"));
    EXPECT_THAT(ctr.Head(5), IsAbout({0, 0, 0, 0}));
  }
}

TEST(CtrPrograms, RefuseAPushWithoutShows) {
  ProgramRunner runner(R"(
      var { name: "emb" type: SELECTED_ROWS table { ctr { embedx_dim: 1 } } }
      var { name: "push" type: SELECTED_ROWS shape: [-1, 5] }
      op { type: "ctr_push" input: ["emb", "push"] output: ["a", "b"] })",
                       {});
  EXPECT_THAT([&] { runner.Step(R"({"push": {"keys": [7], "values": [[0, 0, 1, 1, 0]]}})"); },
              Refuses("the key 7 has 0 shows"));
}

using CtrCommand = CommandTest;

TEST_F(CtrCommand, ExpandingOrResumingAfterEveryStepKeepsEveryBit) {
  const CtrProgram program{
      .ctr = "slot_dims: [2, 1] embedx_threshold: 2 embedx_optimizer { type: 'adam' l2: 0.1 }",
      .table = "entry { count_filter: 2 }"};
  folder().Write("p.pbtxt", program.Text() +
                                "op { type: 'end_day' input: 'emb' attr { name: 'every' i: 2 } }");
  std::string feed;
  for (int step = 0; step < 6; ++step) {
    feed += program.Feed({{1, {{1, 10 + step / 2}, {2}}, 0.3F}, {0, {{3}, {step}}, -0.7F}}) + "\n";
  }
  folder().Write("feed.jsonl", feed);
  const std::string flags = " --fetch=rows,emb,emb.vector1,emb.vector2 --feed=";
  const std::string unbroken = Ok(StrCat("hedgerow run p.pbtxt", flags, "feed.jsonl")).out;
  EXPECT_THAT(unbroken, HasSubstr(R"("emb.vector1": {"keys": [2])"));
  EXPECT_EQ(Ok(StrCat("hedgerow check p.pbtxt --expand >plain.pbtxt; hedgerow run plain.pbtxt",
                      flags, "feed.jsonl"))
                .out,
            unbroken);
  EXPECT_EQ(
      Ok(StrCat("load=; for i in 1 2 3 4 5 6; do sed -n ${i}p feed.jsonl | hedgerow run p.pbtxt",
                flags, "- --out=m $load; load=--load=m; done"))
          .out,
      unbroken);
}

TEST_F(CtrCommand, TheShippedModelMakesNoRowForEachIdAndTrainsExpanded) {
  const std::string plan = Ok("hedgerow graph models/ctr_dnn.pbtxt --plan").out;
  EXPECT_THAT(plan, HasSubstr("pool_rows_grad"));
  EXPECT_THAT(plan, Not(HasSubstr("gather_rows")));
  Ok("hedgerow synth --rows=600 --out=log.tsv; cut -f2- log.tsv >unlabelled.tsv;"
     "hedgerow check models/ctr_dnn.pbtxt --expand >plain.pbtxt");
  const auto predictions = [&](const char* program, const char* data) {
    return Ok(StrCat("hedgerow train ", program,
                     " --train=log.tsv --batch_size=100 --out=m >/dev/null; hedgerow predict m "
                     "--data=",
                     data))
        .out;
  };
  EXPECT_TRUE(predictions("models/ctr_dnn.pbtxt", "unlabelled.tsv") ==
              predictions("plain.pbtxt", "log.tsv"));
}

}  // namespace
}  // namespace hedgerow::testing
