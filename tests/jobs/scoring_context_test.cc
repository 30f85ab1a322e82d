#include "jobs/scoring/scoring_context.h"

#include <latch>
#include <thread>

#include "framework/base/text.h"
#include "framework/checkpoint/saved_model.h"
#include "jobs/scoring/scorer.h"
#include "jobs/setup/model_settings.h"
#include "kernels/cpu/parallel.h"
#include "tests/support/bits.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

class ScoringThreads : public CommandTest, public ::testing::WithParamInterface<const char*> {};

void AppendScores(ScoringContext::Values values, std::vector<float>& scores) {
  scores.insert(scores.end(), values[0]->data(), values[0]->data() + values[0]->size());
}

std::vector<float> ScoreDataset(ScoringContext& context, const Dataset& data) {
  std::vector<float> scores;
  context.Score(data, Purpose::kPredicting,
                [&](const Batch&, ScoringContext::Values values) { AppendScores(values, scores); });
  return scores;
}

std::vector<float> ScoreEachBatch(ScoringContext& context, const Dataset& data,
                                  const ScoringPlan& scoring, Model& model) {
  const BatchMeta meta = MetaOf(data.schema);
  std::vector<float> scores;
  // The runner is only a source of batches here.
  for (BatchRunner runner(scoring.plan, model, scoring.binding, data, Purpose::kPredicting);
       runner.Step();) {
    AppendScores(context.Score(runner.batch(), meta), scores);
  }
  return scores;
}

TEST_P(ScoringThreads, ContextsShareAModelAndGiveTheBitsOfOneThread) {
  // The second log has keys that the tables lack, and ends with a short batch.
  Ok(
      StrCat("hedgerow synth --rows=64 --out=a.tsv && hedgerow synth --rows=100 --out=b.tsv && "
             "hedgerow train ",
             GetParam(), " --train=a.tsv --batch_size=16 --out=m"));
  const SavedModel saved(LocalFileSystem(), folder().Path("m"));
  const Dataset data{.files = ListDataFiles(LocalFileSystem(), folder().Path("b.tsv")),
                     .schema = saved.manifest().schema(),
                     .batch_size = 16};
  const Scorer scorer(SavedProgram(saved.manifest(), "m", {}), data.schema, {});
  Model model(scorer.plan().graph, 1);
  saved.LoadInto(model.scope(), SavedModel::Parts::kWeights);
  model.run() = saved.run();
  const int64_t keys = model.keys();

  std::vector<float> expected;
  cpu::RunWithThreads(1, [&] {
    ScoringContext context(scorer.scoring_plan(), model);
    expected = ScoreDataset(context, data);
  });
  ASSERT_EQ(expected.size(), 100);
  ASSERT_NE(expected[0], expected[1]);

  constexpr int kThreads = 4;
  std::latch start(kThreads);
  const auto score = [&] {
    start.arrive_and_wait();
    ScoringContext context(scorer.scoring_plan(), model);
    for (int round = 0; round < 2; ++round) {
      EXPECT_EQ(Bits(ScoreDataset(context, data)), Bits(expected));
      EXPECT_EQ(Bits(ScoreEachBatch(context, data, scorer.scoring_plan(), model)), Bits(expected));
    }
  };
  {
    std::array<std::jthread, kThreads> threads;
    for (std::jthread& thread : threads) thread = std::jthread(score);
  }
  EXPECT_EQ(model.keys(), keys);
}

INSTANTIATE_TEST_SUITE_P(Shipped, ScoringThreads, ::testing::Values("fm", "deepfm"));

}  // namespace
}  // namespace hedgerow::testing
