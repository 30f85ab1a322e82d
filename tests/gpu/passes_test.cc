#include <gmock/gmock.h>

#include "executor/gpu/parameter_server.h"
#include "executor/program/program_io.h"
#include "kernels/cpu/parallel.h"
#include "tests/gpu/training.h"
#include "tests/support/bits.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

class GpuPassesOnThreads : public GpuTrainingTest {
 protected:
  void SetUp() override {
    GpuTrainingTest::SetUp();
    if (IsSkipped()) return;
    IsSimulated() ? WriteLog(300, 4) : WriteLog(40000, 256);
  }

  // A quarter of what the model's keys and rows take, without any room to spare.
  CompileOptions WithAQuarterOf(Model& model) {
    int64_t bytes = 0;
    for (const auto& [name, variable] : model.scope().variables()) {
      if (variable.is_parameter()) continue;
      const Table& table = variable.table();
      bytes += (table.rows() + table.waiting()) * 32 + table.rows() * table.layout().floats() * 4;
    }
    return OnGpu({.table_bytes = bytes / 4,
                  .occupancy = true,
                  .note = [this](const std::string& line) { notes_.push_back(line); }});
  }

  std::vector<std::string> notes_;
};

TEST_F(GpuPassesOnThreads, ATableFourTimesTheBudgetGivesTheSameBits) {
  const Program program = Shipped("fm", {"embeddings.param.optimizer.l2=0.01"});
  const Trained whole = Train(program, OnGpu(), {.epochs = 2, .day_per_file = true});
  for (const int threads : {1, 3}) {
    cpu::RunWithThreads(threads, [&] {
      notes_.clear();
      const CompileOptions tight = WithAQuarterOf(*whole.model);
      const Trained in_passes = Train(program, tight, {.epochs = 2, .day_per_file = true});
      EXPECT_THAT(notes_, ::testing::Contains(HasSubstr(", pass 6: ")));
      ExpectSameState(*in_passes.model, *whole.model, 0);
      EXPECT_EQ(in_passes.progress.loss, whole.progress.loss);
      EXPECT_EQ(Bits(Predict(program, *whole.model, tight)),
                Bits(Predict(program, *whole.model, OnGpu())));
    });
  }
}

TEST_F(GpuPassesOnThreads, KeysWaitAndEarnVectorsAcrossPasses) {
  const Program program =
      Shipped("ctr_dnn", {"fc1.size=4", "fc2.size=4", "embeddings.table.entry.count_filter=2",
                          "embeddings.table.ctr.embedx_threshold=1"});
  const Trained whole = Train(program, OnGpu());
  CompileOptions tight = WithAQuarterOf(*whole.model);
  tight.gpu.table_bytes *= 3;
  cpu::RunWithThreads(2, [&] { ExpectSameState(*Train(program, tight).model, *whole.model, 0); });
  EXPECT_THAT(notes_, ::testing::Contains(HasSubstr(", pass 3: ")));
}

TEST_F(GpuPassesOnThreads, ARunSettledAndStoppedInAPassResumesToTheSameBits) {
  const Program program = Shipped("fm");
  const Trained whole = Train(program, OnGpu());
  const Trainer trainer(program, source_.schema, WithAQuarterOf(*whole.model));
  Model model(trainer.plan().graph, 1);
  std::atomic<bool> stop = false;
  source_.stop = &stop;
  int pieces = 0;
  for (TrainProgress progress; !progress.finished; ++pieces) {
    stop = false;
    source_.start = progress.position;
    cpu::RunWithThreads(3, [&] {
      progress = trainer.Train(model, source_, {}, [&](const TrainProgress&) {
        const int64_t before = model.keys();
        if (model.run().step % 5 == 0) {
          model.Settle();
          EXPECT_GT(model.keys(), before);
        }
        stop = model.run().step % 31 == 0;
      });
    });
  }
  EXPECT_GT(pieces, 2);
  ExpectSameState(model, *whole.model, 0);
}

TEST_F(GpuPassesOnThreads, ABadLineIsReportedFromALaterPass) {
  const Program program = Shipped("fm");
  const CompileOptions tight = WithAQuarterOf(*Train(program, OnGpu()).model);
  folder_.Write("log.tsv", ReadFile(folder_.Path("log.tsv")) + "1\tshort\n");
  cpu::RunWithThreads(3, [&] { EXPECT_THAT([&] { Train(program, tight); }, Refuses("log.tsv")); });
  EXPECT_THAT(notes_, ::testing::Contains(HasSubstr(", pass 3: ")));
}

TEST_F(GpuPassesOnThreads, ABatchThatFitsNoPassNamesTheTableAndTheBytes) {
  EXPECT_THAT([&] { Train(Shipped("fm"), OnGpu({.table_bytes = 1000})); },
              ::testing::ThrowsMessage<Error>(::testing::ContainsRegex(
                  "out of memory on gpu:0.*the table 'embeddings' needs [0-9]+ bytes")));
}

TEST_F(GpuPassesOnThreads, AKeyOfTwoPassesKeepsItsNewestValue) {
  const Plan plan = Compile(ParseProgram(R"(var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "t" type: SELECTED_ROWS shape: [-1, 1] param { initializer { type: "fill_constant" } } }
    op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" }
    op { type: "reduce_sum" input: "rows" output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.1 } })",
                                         "test.pbtxt"),
                            OnGpu());
  Model model(plan.graph, 1);
  float* row = model.tables()[0]->Put(5, 1, 0);
  *row = 0;
  Executor executor(plan, model);
  StepInputs inputs(plan, model);
  LoDTensor& ids = inputs.Feed("ids")->tensor();
  ids.Resize({1});
  *ids.data<int64_t>() = 5;
  const std::vector<uint64_t> keys = {5};
  ParameterServer& server = *executor.server();
  server.Build(0, keys);
  server.SwitchWorkingSet();
  server.Build(0, keys);
  for (const float after : {-0.1F, -0.2F}) {
    inputs.Prepare();
    executor.Step(inputs);
    executor.Wait();
    server.SwitchWorkingSet();
    EXPECT_FLOAT_EQ(*row, after);
  }
}

}  // namespace
}  // namespace hedgerow::testing
