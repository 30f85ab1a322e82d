#include <gmock/gmock.h>

#include <iterator>
#include <random>
#include <sstream>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

constexpr int kIds = 8;

// Users and items are each of two kinds, and a user likes the items of their own kind. Neither says
// anything by itself, so a model must pair the two.
bool Likes(int64_t user, int64_t item) { return user % 2 == item % 2; }

// Each model's columns. `next` draws an id.
template <typename Draw>
std::string PlantedLine(const std::string& model, const Draw& next) {
  const int64_t user = next();
  const int64_t item = next();
  const int likes = Likes(user, item) ? 1 : 0;
  if (model == "mf") return StrCat(user, ",", item, ",", 2 + 2 * likes);
  if (model == "two_tower") return StrCat(user, ",", item ^ (1 - likes));
  if (model == "mmoe") return StrCat(user, ",", item, ",", likes, ",", (user / 4) ^ (item / 4));
  if (model != "din") return StrCat(user, ",", item, ",", likes);
  // The label says whether the item is in the history.
  std::string history;
  bool found = false;
  for (int64_t left = 2 + user / 2; left > 0; --left) {
    const int64_t past = next();
    found |= past == item;
    history += StrCat(past, left > 1 ? "|" : "");
  }
  return StrCat(item, ",", history, ",", found ? 1 : 0);
}

struct Planted {
  std::string model;
  std::string header;
  // Mostly, narrow layers. Where a plain network lies beside the model's own part, it is too narrow
  // to do that part's work.
  std::string flags;
};

void PrintTo(const Planted& planted, std::ostream* out) { *out << planted.model; }

class PlantedProblem : public CommandTest, public ::testing::WithParamInterface<Planted> {
 protected:
  PlantedProblem() {
    std::mt19937 random(1);
    const auto next = [&] { return static_cast<int64_t>(random() % kIds); };
    std::string text = GetParam().header + "\n";
    for (int i = 0; i < 1500; ++i) text += PlantedLine(GetParam().model, next) + "\n";
    folder().Write("log.csv", text);
  }

  static std::string Train(const std::string& flags) {
    return StrCat("hedgerow train models/", GetParam().model, ".pbtxt --train=log.csv ",
                  GetParam().flags, " ", flags, " >/dev/null");
  }

  std::vector<double> Numbers(const std::string& command) const {
    std::istringstream printed(Ok(command + " | tr , ' '").out);
    return {std::istream_iterator<double>(printed), std::istream_iterator<double>()};
  }
};
using PlantedProblemOnThreads = PlantedProblem;

const auto kProblems = ::testing::Values(
    Planted{"wide_deep", "user,item,label",
            "--set=fc1.size=32 --set=fc2.size=16 --set=fc3.size=16"},
    Planted{"dcn_v2", "user,item,label", "--set=fc1.size=1 --set=fc2.size=1"},
    Planted{"dlrm", "user,item,label", "--set=bottom1.size=2 --set=fc1.size=16 --set=fc2.size=8"},
    Planted{"final_mlp", "user,item,label",
            "--set=context.size=2 --set=fc1.size=40 --set=embeddings.param.optimizer.l2=0.01 "
            "--set=train.schedule.anneal_epochs=0"},
    Planted{"ffm", "user,item,label", ""},
    Planted{
        "din", "item,history,label",
        "--set=unit1.size=16 --set=fc1.size=16 --set=fc2.size=8 "
        "--set=train.optimizer.learning_rate=0.01 --set=items.param.optimizer.learning_rate=0.3"},
    Planted{"mmoe", "user,item,a,b", "--label=a,b --set=experts.size=32 --set=each.shape=0,1,4,8"},
    Planted{"mf", "user,item,label", ""},
    Planted{"two_tower", "user,item", "--set=user1.size=16 --set=item1.size=16"});
const auto kProblemName = [](const auto& test) { return test.param.model; };
INSTANTIATE_TEST_SUITE_P(Each, PlantedProblem, kProblems, kProblemName);
INSTANTIATE_TEST_SUITE_P(Each, PlantedProblemOnThreads, kProblems, kProblemName);

TEST_P(PlantedProblem, IsLearned) {
  Ok(Train("--epochs=8 --batch_size=32 --threads=1 --out=m"));
  const bool retrieves = GetParam().model == "two_tower";
  if (retrieves) {
    std::string pairs = "user,item,likes\n";
    for (int i = 0; i < kIds * kIds; ++i) {
      pairs += StrCat(i / kIds, ",", i % kIds, ",", Likes(i / kIds, i % kIds) ? 1 : 0, "\n");
    }
    folder().Write("log.csv", pairs);
  }
  const std::vector<double> predictions = Numbers("hedgerow predict m --threads=1 --data=log.csv");
  const std::vector<double> labels = Numbers("tail -n +2 log.csv | cut -d, -f3-");
  ASSERT_EQ(predictions.size(), labels.size());
  // The least prediction for the higher label must pass the greatest for the lower one.
  const double higher = std::ranges::max(labels);
  std::vector<double> of[2];
  for (size_t i = 0; i < labels.size(); ++i) {
    of[labels[i] == higher ? 1 : 0].push_back(predictions[i]);
    if (retrieves) continue;
    ASSERT_NEAR(predictions[i], labels[i], 0.4) << "number " << i;
  }
  EXPECT_GT(std::ranges::min(of[1]), std::ranges::max(of[0]));
}

TEST_P(PlantedProblemOnThreads, GivesTheSameBitsForAnyCountAnyPassesAndAResumedRun) {
  const auto result = [&](const std::string& training) {
    return Ok(training + " && hedgerow predict m --threads=1 --data=log.csv").out;
  };
  const auto unbroken = [&](const char* flags) {
    return result(Train(StrCat("--epochs=2 --out=m ", flags)));
  };
  const std::string expected = unbroken("--threads=1");
  EXPECT_EQ(std::ranges::count(expected, '\n'), 1500);
  EXPECT_TRUE(unbroken("--threads=2") == expected);
  EXPECT_TRUE(unbroken("--threads=7") == expected);
  EXPECT_TRUE(
      unbroken("--disable_passes=dead_code,dedup_keys,fusion,read_ahead,overlap,memory_plan") ==
      expected);
  EXPECT_TRUE(result(Train("--threads=1 --out=half") + " && " +
                     Train("--threads=1 --resume=half --out=m")) == expected);
}

}  // namespace
}  // namespace hedgerow::testing
