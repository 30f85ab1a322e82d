#include <gmock/gmock.h>

#include "tests/gpu/ranks.h"
#include "tests/gpu/tensor_parity.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

// Of three examples, with `bags` as the offsets of their fields.
LoDTensor IdsOf(const std::vector<int64_t>& ids, const std::vector<int64_t>& bags) {
  const int64_t fields = (std::ssize(bags) - 1) / 3;
  LoDTensor tensor = Ints({std::ssize(ids)}, ids, {{0, fields, 2 * fields, 3 * fields}, bags});
  Lod lod;
  lod.Push({tensor.lod()[0].offsets, fields});
  lod.Push(tensor.lod()[1]);
  tensor.meta().lod = lod;
  return tensor;
}

class InteractionModelsOnThreads : public GpuRanksTest {
 protected:
  // Two steps on three examples, of which two have the same item.
  static TrainingCase StepOfGroups(const std::string& name, const std::vector<std::string>& fetches,
                                   const std::vector<std::string>& overrides) {
    std::vector<int64_t> fields(3 * 26 + 1, 1);
    fields[0] = 0;
    return {Shipped(name, overrides),
            {.fetches = fetches},
            {{"label", Floats({3, 1}, {1, 0, 1})},
             {"weight", Floats({3, 1}, {1, 2, 1})},
             {"counts", RandomFloats({3, 13})},
             {"ids", IdsOf({9}, fields)},
             {"user_numbers", RandomFloats({3, 1})},
             {"item_numbers", RandomFloats({3, 1})},
             {"user_ids", IdsOf({1, 2, 3}, {0, 1, 2, 3})},
             {"item_ids", IdsOf({5, 6, 5}, {0, 1, 2, 3})},
             {"history_ids", IdsOf({5, 7, 6}, {0, 2, 2, 3})}}};
  }
};

TEST_F(InteractionModelsOnThreads, ClickModelsLearnOnSeveralGpusAsOnTheCpu) {
  WriteLog(10, 5);
  const Program programs[] = {Shipped("wide_deep", {"fc1.size=4", "fc2.size=4", "fc3.size=4"}),
                              Shipped("dcn_v2", {"fc1.size=4", "fc2.size=4", "cross.rank=2"}),
                              Shipped("dlrm", {"bottom1.size=4", "fc1.size=4", "fc2.size=4"}),
                              Shipped("ffm")};
  for (const Program& program : programs) {
    SCOPED_TRACE(program.name);
    const Trained shared = Train(program, OnRanks(RankCountsAtHand().back()));
    ExpectSameState(*shared.model, *Train(program, {}).model, IsSimulated() ? 1e-3 : 1e-2);
  }
}

TEST_F(InteractionModelsOnThreads, ModelsOfGroupsRunWhollyOnAGpu) {
  const TrainingCase steps[] = {
      StepOfGroups("mf", {"loss", "user_rows@GRAD"}, {}),
      StepOfGroups("din", {"loss", "history_rows@GRAD"}, {"fc1.size=4"}),
      StepOfGroups("two_tower", {"loss", "times_seen", "item_rows@GRAD"}, {"user1.size=8"})};
  for (const TrainingCase& step : steps) {
    SCOPED_TRACE(step.program.name);
    EXPECT_THAT(CompareWithCpu(step, 1e-3), ::testing::IsEmpty());
  }
}

TEST_F(InteractionModelsOnThreads, OnlyInBatchNegativesCannotBeShared) {
  for (const char* name : {"mf", "din", "mmoe"})
    EXPECT_NO_THROW(Compile(Shipped(name), OnRanks(1)));
  EXPECT_THAT([] { Compile(Shipped("two_tower"), OnRanks(1)); },
              Refuses("in_batch_negatives", "several ranks cannot share its work"));
}

}  // namespace
}  // namespace hedgerow::testing
