#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/idx_files.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using LeNets = CommandTest;

TEST_F(LeNets, HaveThePapersSizesAndTheSameBitsOnAnyThreads) {
  WriteImages(folder(), "a", 6, 28);
  for (const auto& [name, expected] : {std::pair("lenet_300_100", 266610), {"lenet_5", 431080}}) {
    const std::string train =
        StrCat("hedgerow train models/", name, ".pbtxt --train=a-images-idx3-ubyte --batch_size=4");
    Ok(StrCat(train, " --threads=1 --out=one;", train, " --threads=3 --out=three"));
    EXPECT_EQ(Ok("hedgerow diff one three --json").Json()["equal"], true) << name;
    const nlohmann::json model = Ok("hedgerow inspect one --json").Json();
    int size = 0;
    for (const nlohmann::json& parameter : model["params"]) size += parameter["size"].get<int>();
    EXPECT_EQ(size, expected) << name;
  }
}

TEST_F(LeNets, TheSmallOneLearnsMnistInAnEpoch) {
#ifndef NDEBUG
  GTEST_SKIP() << "an epoch takes too long without optimisation";
#endif
  const std::optional<std::string> data = FindData("mnist/train-images-idx3-ubyte.gz");
  if (!data) GTEST_SKIP() << "MNIST is absent; see docs/development.md";
  const std::string train = "hedgerow train models/lenet_300_100.pbtxt --holdout=0.1 --json";
  EXPECT_GE(Ok(StrCat(train, " --train='", *data, "'")).Json()["eval"]["accuracy"], 0.9);
}

}  // namespace
}  // namespace hedgerow::testing
