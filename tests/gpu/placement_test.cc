#include "executor/passes/placement.h"

#include <gmock/gmock.h>

#include "framework/operator.h"
#include "tests/gpu/harness.h"
#include "tests/support/expect.h"
#include "tests/support/toy_program.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class GpuPlacementTest : public GpuTest {
 protected:
  // Trains for some steps beside the CPU. Returns the types of the operators that stayed there.
  std::set<std::string> OnCpu(const std::string& program,
                              std::optional<Place> place = Place{Device::kGpu, 0}) {
    CompileOptions options =
        OnGpu({.note = [this](const std::string& line) { notes_.push_back(line); }});
    options.place = place;
    ProgramRunner mixed(program, {"loss"}, options);
    ProgramRunner cpu(program, {"loss"});
    for (const char* feed : {R"({"ids": [3, 5, 3]})", R"({"ids": []})", R"({"ids": [5, 8]})"}) {
      ExpectClose(Flatten(mixed.Step(feed)["loss"]), Flatten(cpu.Step(feed)["loss"]), 1e-5);
    }
    ExpectSameState(mixed.model(), cpu.model(), 1e-5);
    std::set<std::string> types;
    for (const OpDesc& op : mixed.plan().graph.ops()) {
      if (op.place != Device::kGpu) types.insert(op.type);
    }
    return types;
  }

  std::vector<std::string> notes_;
};

struct Placed {
  std::string table = {};
  std::string weight = {};
  std::string activation = R"(type: "tanh")";
  std::string program = {};

  std::string Text() const {
    return StrCat(program, R"(
      var { name: "ids" dtype: INT64 shape: [-1] }
      var { name: "t" type: SELECTED_ROWS shape: [-1, 4] param {} )",
                  table, R"( }
      var { name: "w" shape: [4, 2] param { optimizer { type: "adam" learning_rate: 0.1 } } )",
                  weight, R"( }
      op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" }
      op { type: "matmul" input: ["rows", "w"] output: "product" }
      op { input: "product" output: "active" )",
                  activation, R"( }
      op { type: "reduce_sum" input: "active" output: "loss" }
      train { loss: "loss" optimizer { type: "adagrad" learning_rate: 0.1 } })");
  }
};

// A user's operator that has a kernel for the CPU alone.
struct HostOnlyCopy {
  static void Describe(OpMaker& maker) {
    maker.AddInput("X", "Any tensor.");
    maker.AddOutput("Out", "The same.");
  }
  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }
  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("test_host_only", {maker.OutputGrad(0)}, {maker.InputGrad(0)});
  }
  static void Run(KernelContext& context) {
    std::copy_n(context.InputData(0), context.Input(0).size(), context.OutputData(0));
  }
};
HEDGEROW_REGISTER_OPERATOR("test_host_only", HostOnlyCopy);
HEDGEROW_REGISTER_KERNEL("test_host_only", kCpu, float, &HostOnlyCopy::Run);

const std::string kOnCpu = R"(place: "cpu")";
const std::string kOnGpu = R"(place: "gpu")";

TEST_F(GpuPlacementTest, TheToyProgramRunsWhollyOnTheGpu) {
  ExpectParity(kToyProgram, {"bags", "loss", "w", "emb", "emb@GRAD"}, {kToyFeed, kToyFeed});
}

TEST_F(GpuPlacementTest, AHostTableFeedsAGpuNetwork) {
  EXPECT_THAT(OnCpu(Placed{.table = kOnCpu}.Text()),
              ElementsAre("adagrad", "pull_rows", "unique_keys"));
  EXPECT_THAT(notes_, ElementsAre());
}

TEST_F(GpuPlacementTest, AParameterIsUpdatedWhereItLives) {
  EXPECT_THAT(OnCpu(Placed{.weight = kOnCpu}.Text()), ElementsAre("adam"));
}

TEST_F(GpuPlacementTest, AnOperatorTakesItsGradientAlong) {
  EXPECT_THAT(OnCpu(Placed{.activation = R"(type: "tanh" place: "cpu")"}.Text()),
              ElementsAre("tanh", "tanh_grad"));
}

TEST_F(GpuPlacementTest, WithoutAFlagTheProgramChooses) {
  EXPECT_THAT(OnCpu(Placed{.program = kOnGpu}.Text(), std::nullopt), ElementsAre());
  const std::set<std::string> on_cpu = OnCpu(Placed{.table = kOnGpu}.Text(), std::nullopt);
  EXPECT_TRUE(on_cpu.contains("matmul") && on_cpu.contains("adam"));
  EXPECT_FALSE(on_cpu.contains("pull_rows") || on_cpu.contains("adagrad"));
}

TEST_F(GpuPlacementTest, TheCpuOverridesAllThatTheProgramAsks) {
  const ProgramRunner runner(Placed{kOnGpu, kOnGpu, R"(type: "tanh" place: "gpu")", kOnGpu}.Text(),
                             {});
  EXPECT_EQ(runner.plan().gpus, nullptr);
  EXPECT_EQ(HomeOf(runner.plan().graph, "active"), Device::kCpu);
  EXPECT_EQ(HomeOf(runner.plan().graph, "t"), Device::kCpu);
}

TEST_F(GpuPlacementTest, AnOperatorWithNoGpuKernelRunsOnTheCpuAndThatIsSaidOnce) {
  EXPECT_THAT(OnCpu(Placed{.activation = R"(type: "test_host_only")"}.Text()),
              ElementsAre("test_host_only"));
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("'test_host_only' has no GPU kernel")));
}

TEST_F(GpuPlacementTest, ATableThatEvictsStaysOnTheHost) {
  EXPECT_TRUE(OnCpu(Placed{.table = "table { max_keys: 2 }"}.Text()).contains("pull_rows"));
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("'t' stays on the CPU")));
}

TEST_F(GpuPlacementTest, AFedSparseGradientFindsItsRows) {
  const std::string feed =
      R"({"ids": [4, 6], "g": {"keys": [6, 7, 6], "values": [[1], [2], [3]]}})";
  ExpectParity(R"(var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "g" type: SELECTED_ROWS shape: [-1, 1] }
    var { name: "t" type: SELECTED_ROWS shape: [-1, 1] param {} }
    op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" }
    op { type: "sgd" input: ["t", "g"] attr { name: "learning_rate" f: 0.1 } })",
               {"rows"}, {feed, feed});
}

TEST_F(GpuPlacementTest, AGpuThatIsNotThereIsNamed) {
  EXPECT_THAT([] { ProgramRunner(Placed().Text(), {}, {.place = Place{Device::kGpu, 99}}); },
              Refuses("cannot use the GPU gpu:99: there is no such device"));
}

}  // namespace
}  // namespace hedgerow::testing
