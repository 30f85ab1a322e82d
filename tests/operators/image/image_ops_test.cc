#include <gmock/gmock.h>

#include "tests/operators/tensor_runner.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

using List = std::vector<int64_t>;

// 1 2 3
// 4 5 6
// 7 8 9
LoDTensor Square() { return Floats({1, 1, 3, 3}); }

TEST(Conv2d, SlidesAFilterWithoutFlippingIt) {
  const LoDTensor filter = Floats({1, 1, 2, 2}, {1, 0, 0, 10});
  EXPECT_EQ(Result({"conv2d", {Square(), filter}}), "[1, 1, 2, 2]: 51 62 84 95");
  EXPECT_EQ(Result({"conv2d", {Square(), filter, Floats({1}, {0.5})}, {{"dilation", 2}}}),
            "[1, 1, 1, 1]: 91.5");
  EXPECT_EQ(
      Result({"conv2d", {Square(), filter}, {{"stride", List{2, 1}}, {"padding", List{1, 0}}}}),
      "[1, 1, 2, 2]: 20 30 84 95");
}

TEST(Conv2d, GivesEachGroupItsOwnChannelsAndKeepsTheLod) {
  const LoDTensor x = Floats({1, 2, 1, 1}, {1, 100}, {{0, 1}});
  EXPECT_EQ(Result({"conv2d", {x, Floats({4, 1, 1, 1})}, {{"groups", 2}}}),
            "[1, 4, 1, 1] lod 0 1: 1 2 300 400");
}

TEST(Conv2d, RefusesShapesThatDoNotFit) {
  const LoDTensor filter = Floats({1, 1, 2, 2});
  ExpectRefusal({"conv2d", {Floats({1, 9}), filter}}, "must be [images, channels, height, width]");
  ExpectRefusal({"conv2d", {Floats({1, 1, 0, 3}), filter}, {{"padding", 1}}}, "images are empty");
  ExpectRefusal({"conv2d", {Square(), Floats({1, 4})}}, "Filter has shape");
  ExpectRefusal({"conv2d", {Square(), Floats({1, 1, 0, 2})}}, "not empty");
  ExpectRefusal({"conv2d", {Square(), Floats({1, 2, 2, 2})}}, "X has 1 channels");
  ExpectRefusal({"conv2d", {Square(), filter, Floats({2})}}, "Bias has shape");
  ExpectRefusal({"conv2d", {Square(), filter}, {{"dilation", List{1, 3}}}},
                "spans 4, but the width of X is 3");
  ExpectRefusal({"conv2d", {Floats({1, 2, 3, 3}), filter}, {{"groups", 2}}}, "among 2 groups");
  ExpectRefusal({"conv2d", {Square(), filter}, {{"stride", List{1, 1, 1}}}}, "has 3 values");
  ExpectRefusal({"conv2d", {Square(), filter}, {{"stride", 0}}}, "'stride'");
  ExpectRefusal({"conv2d", {Square(), filter}, {{"padding", 65536}, {"stride", 65536}}},
                "passes the limit");
  ExpectRefusal({"conv2d_grad", {Square(), filter, Square()}}, "OutGrad has shape");
}

TEST(Pool2dOp, TakesMaximaAndMeans) {
  EXPECT_EQ(Result({"pool2d", {Square()}, {{"size", 2}}}), "[1, 1, 1, 1]: 5");
  EXPECT_EQ(Result({"pool2d", {Square()}, {{"size", List{3, 1}}}}), "[1, 1, 1, 3]: 7 8 9");
  EXPECT_EQ(Result({"pool2d", {Floats({1, 2, 1, 3})}, {{"pool", "mean"}}}), "[1, 2, 1, 1]: 2 5");
  Attributes padded{{"pool", "mean"}, {"size", 2}, {"padding", 1}};
  EXPECT_EQ(Result({"pool2d", {Square()}, padded}), "[1, 1, 2, 2]: 1 2.5 5.5 7");
  padded.Set("count_padding", true);
  EXPECT_EQ(Result({"pool2d", {Square()}, padded}), "[1, 1, 2, 2]: 0.25 1.25 2.75 7");
}

TEST(Pool2dOp, NeverTakesThePaddingForAMaximum) {
  EXPECT_EQ(Result({"pool2d", {Floats({1, 1, 1, 1}, {-3})}, {{"size", 3}, {"padding", 1}}}),
            "[1, 1, 1, 1]: -3");
}

TEST(Pool2dOp, GivesATieToTheFirstElement) {
  EXPECT_EQ(Result({"pool2d_grad", {Floats({1, 1, 2, 2}, {0, 7, 7, 7}), Floats({1, 1, 1, 1})}}),
            "[1, 1, 2, 2]: 0 1 0 0");
}

TEST(Pool2dOp, RefusesWindowsThatDoNotFit) {
  ExpectRefusal({"pool2d", {Square()}, {{"size", 4}}}, "spans 4, but the height of X is 3");
  ExpectRefusal({"pool2d", {Square()}, {{"size", 2}, {"padding", 2}}}, "must be below 'size'");
  ExpectRefusal({"pool2d", {Square()}, {{"stride", 2}}}, "need a 'size'");
  ExpectRefusal({"pool2d", {Square()}, {{"count_padding", true}}}, "only where 'pool' is 'mean'");
  ExpectRefusal({"pool2d", {Floats({3, 3})}}, "must be [images, channels, height, width]");
  ExpectRefusal({"pool2d_grad", {Square(), Square()}}, "OutGrad has shape");
}

TEST(ConvLayer, NeedsChannelsThatItCanShareOut) {
  const Call call{"conv", {Floats({1, 3, 2, 2})}, {{"filters", 2}, {"size", 1}, {"groups", 2}}};
  EXPECT_THAT([&] { Outputs(call); }, Refuses("the 3 channels", "2 groups"));
  EXPECT_THAT([&] { Outputs(call, Unknown::kAll); }, Refuses("channels must be known"));
}

TEST(ConvLayer, LearnsToTellLinesDownFromLinesAcross) {
  ProgramRunner runner(R"(
    var { name: "x" shape: [-1, 1, 3, 3] }
    var { name: "label" shape: [-1, 1] }
    op { name: "lines" type: "conv" input: "x" output: "maps" attr { name: "filters" i: 6 }
         attr { name: "size" ints: [2, 3] } attr { name: "padding" i: 1 }
         attr { name: "activation" s: "relu" } }
    op { type: "pool2d" input: "maps" output: "found" }
    op { type: "fc" input: "found" output: "logits" attr { name: "size" i: 2 } }
    op { type: "softmax_cross_entropy" input: ["logits", "label"] output: "loss" }
    train { loss: "loss" optimizer { type: "adam" learning_rate: 0.1 } })",
                       {"loss"});
  const char* feed =
      R"({"x": [[[[1, 0, 0], [1, 0, 0], [1, 0, 0]]], [[[0, 0, 0], [1, 1, 1], [0, 0, 0]]]],
                         "label": [[0], [1]]})";
  EXPECT_GT(runner.Step(feed)["loss"].get<double>(), 0.3);
  for (int step = 0; step < 30; ++step) runner.Step(feed);
  EXPECT_LT(runner.Step(feed)["loss"].get<double>(), 0.01);
  EXPECT_EQ(runner.model().scope().Get("lines.w").tensor().shape(), (Shape{6, 1, 2, 3}));
  // Nothing needs the gradient of the images.
  EXPECT_EQ(runner.plan().graph.Producer("lines.w@GRAD")->outputs[0], "");
}

}  // namespace
}  // namespace hedgerow::testing
