#include <random>

#include "tests/gpu/harness.h"
#include "tests/support/ctr_runner.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::IsSupersetOf;

// Powers of two, so that no score is near the threshold by rounding alone.
constexpr const char* kScores = " nonclk_coeff: 0.125 click_coeff: 1 embedx_threshold: 2 ";

class GpuCtrTest : public GpuTest {
 protected:
  // Steps of examples with up to three fields. Keys are rarer the larger they are.
  static std::vector<std::string> Feeds(const CtrProgram& program) {
    std::mt19937 random(1);
    const uint32_t size = IsSimulated() ? 16 : 3000;
    std::vector<std::string> feeds;
    for (const uint32_t count : {3U, size, 0U, size, size}) {
      CtrExamples examples(count);
      for (Example& example : examples) {
        example.label = static_cast<float>(random() % 3) / 2;
        example.gradient = static_cast<float>(random() % 9) / 8 - 0.5F;
        example.fields.resize(random() % 4);
        for (std::vector<int64_t>& field : example.fields) {
          field.resize(random() % 4);
          for (int64_t& id : field) id = static_cast<int64_t>(size / (1 + random() % size)) - 2;
        }
      }
      feeds.push_back(program.Feed(examples));
    }
    return feeds;
  }

  static std::set<std::string> Parity(const CtrProgram& program,
                                      const std::vector<std::string>& fetches = {"rows"}) {
    return ExpectParity(program.Text(), fetches, Feeds(program), 1e-4);
  }
};

TEST_F(GpuCtrTest, WidthsPerSlotAndAdmissionMatchTheCpu) {
  EXPECT_THAT(Parity({.ctr = StrCat("slot_dims: [2, 1, 0, 4]", kScores),
                      .table = "entry { count_filter: 2 }",
                      .lookup = R"(attr { name: "slot" i: 1 } attr { name: "padding_idx" i: 1 })",
                      .width = 4},
                     {"rows", "emb@GRAD", "emb.vector1@GRAD", "emb.vector4@GRAD"}),
              IsSupersetOf({"ctr_pull_rows", "ctr_tally_rows", "ctr_push"}));
}

TEST_F(GpuCtrTest, EveryOptimizerMatchesTheCpu) {
  for (const char* type : {"sgd", "adagrad", "row_adagrad", "adam", "shared_adam", "ftrl"}) {
    SCOPED_TRACE(type);
    const std::string optimizer = StrCat(R"(optimizer { type: ")", type, R"(" l2: 0.25 })");
    Parity({.ctr = StrCat("embedx_dim: 4", kScores, "embedx_", optimizer),
            .param = optimizer + R"( initializer { type: "gaussian_random" })",
            .width = 4});
  }
}

TEST_F(GpuCtrTest, SeveralLookupsAndCvmMatchTheCpu) {
  const std::string program =
      StrCat(R"(var { name: "emb" type: SELECTED_ROWS param {} table { ctr { slot_dims: [1, 2, 2])",
             kScores, R"( } } }
      var { name: "fields" dtype: INT64 shape: [-1, 2] }
      var { name: "bags" dtype: INT64 shape: [-1] lod_level: 1 }
      var { name: "label" shape: [-1] }
      op { type: "ctr_lookup" input: ["emb", "fields", "label"] output: "a" }
      op { type: "ctr_lookup" input: ["emb", "bags", "label"] output: "b" attr { name: "slot" i: 2 } }
      op { type: "cvm" input: "a" output: "bare" attr { name: "use_cvm" b: false } }
      op { type: "flatten" input: "bare" output: "flat" }
      op { type: "fused_seqpool_cvm" input: "b" output: "pooled" }
      op { type: "concat" input: ["flat", "pooled"] output: "y" }
      op { type: "sigmoid" input: "y" output: "terms" }
      op { type: "reduce_sum" input: "terms" output: "loss" }
      train { loss: "loss" })");
  const char* feed = R"({"fields": [[1, 2], [1, 3], [4, 2]], "label": [1, 0, 1],
                         "bags": {"data": [2, 5, 5, 4], "lod": [[0, 3, 3, 4]]}})";
  EXPECT_THAT(ExpectParity(program, {"y"}, {feed, feed, feed, feed}),
              IsSupersetOf({"cvm", "cvm_grad", "sum"}));
}

TEST_F(GpuCtrTest, CountsCatchUpWithTheDaysThatTheyMissed) {
  const CtrProgram program{.ctr = StrCat("embedx_dim: 2", kScores)};
  CtrRunner cpu(program);
  CtrRunner gpu(program, OnGpu());
  for (CtrRunner* ctr : {&cpu, &gpu}) {
    ctr->head().Put(7, 1, 0)[ctr->head().layout().OffsetOf("ctr.show")] = 8;
    ctr->head().SetClock({.day = 3, .day_ended = true, .log_count_decay = std::log(0.25)});
    EXPECT_THAT(ctr->Step(Shown(7, 1, 1)), IsAbout({2, 0, 0, 0, 0}));
    ctr->Step(Shown(7, 3, 2, 0.5));
  }
  EXPECT_EQ(gpu.Vector(7).size(), 2U);
  ExpectSameState(gpu.runner().model(), cpu.runner().model(), 1e-6);
}

TEST_F(GpuCtrTest, BadInputIsRefusedAsOnTheCpu) {
  const auto step = [](const CtrExamples& examples) {
    CtrRunner({.ctr = "slot_dims: 2"}, OnGpu()).Step(examples);
  };
  EXPECT_THAT([&] { step({{1, {{5}}}, {2, {{5}}}, {3, {{6}}}}); }, Refuses("Label holds 2"));
  EXPECT_THAT([&] { step({{1, {{5}, {5}}}}); }, Refuses("slot 1", "only 1 slot_dims"));
  ProgramRunner pushing(
      R"(var { name: "emb" type: SELECTED_ROWS param {} table { ctr { embedx_dim: 1 } } }
      var { name: "push" type: SELECTED_ROWS shape: [-1, 5] }
      op { type: "ctr_push" input: ["emb", "push"] output: ["scalars", "vectors"] })",
      {"scalars"}, OnGpu());
  EXPECT_THAT([&] { pushing.Step(R"({"push": {"keys": [9], "values": [[2, 3, 0, 0, 0]]}})"); },
              Refuses("the key 9 has 2 shows and 3 clicks"));
}

}  // namespace
}  // namespace hedgerow::testing
