#include <gmock/gmock.h>

#include "framework/registry/registry.h"
#include "tests/operators/gradient_check.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

// examples/focal_loss.cc is a loss of a plug-in. With gamma 0 it is log_loss, and must act as that.
namespace hedgerow::testing {
namespace {

TEST(PluginLoss, HasTheRightGradient) {
  LoadPlugin(BuildPath("focal_plugin.so"));
  GradientCase test({Floats({4, 1}), Floats({4, 1})},
                    {{"sigmoid", {"b"}, {"label"}}, {"focal_loss", {"a", "label"}, {"y"}}});
  EXPECT_THAT(CheckGradients(std::move(test).Fixing("b")), ::testing::IsEmpty());
}

class PluginLossCommand : public CommandTest {
 protected:
  PluginLossCommand() {
    Ok(R"(sed 's/type: "log_loss"/type: "focal_loss" attr { name: "gamma" f: 0 }/' )"
       "models/lr.pbtxt >focal.pbtxt");
  }

  static std::string Train(const char* program, const char* flags) {
    return StrCat("hedgerow train ", program, " --plugin='", BuildPath("focal_plugin.so"),
                  "' --train=t.csv --label=y --json --out=m_", program, " ", flags);
  }
};

TEST_F(PluginLossCommand, GetsTheWeightsHoldoutAndMetricsOfLogLoss) {
  std::string rows = "y,user,w\n";
  for (int i = 0; i < 600; ++i) {
    rows += StrCat(i * 7 % 11 < i % 10 ? 1 : 0, ",u", i % 10, ",", 1 + i % 3, "\n");
  }
  Ok(StrCat("printf '%s' '", rows, "' >t.csv"));
  const char* flags = "--weight=w --holdout=0.25 --epochs=3 --batch_size=32";
  const nlohmann::json ours = Ok(Train("lr", flags)).Json().flatten();
  const nlohmann::json theirs = Ok(Train("focal.pbtxt", flags)).Json().flatten();
  int compared = 0;
  for (const auto& [key, value] : ours.items()) {
    if (!value.is_number() || !(key.starts_with("/eval/") || key.ends_with("loss"))) continue;
    EXPECT_NEAR(theirs.at(key).get<double>(), value.get<double>(), 1e-4) << key;
    ++compared;
  }
  EXPECT_GT(compared, 3);
}

// A program whose loss has no declared kind would take these ratings as values.
TEST_F(PluginLossCommand, ChecksTheLabelBeforeTraining) {
  Ok("printf 'y,user\\n2,a\\n3,b\\n4,c\\n5,d\\n' >t.csv");
  ExpectRefusal(Train("focal.pbtxt", ""), {"learns from 0 and 1", "--positive_from"});
}

}  // namespace
}  // namespace hedgerow::testing
