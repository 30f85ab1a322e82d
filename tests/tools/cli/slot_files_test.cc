#include <gmock/gmock.h>

#include <algorithm>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

// An example is `label`, `before_id`, an id and `after_id`, with 0 or 1 for the `?` of the label.
struct SlotLayout {
  const char* format;
  const char* label;
  const char* before_id;
  const char* after_id;
};

class SlotFilesTest : public CommandTest, public ::testing::WithParamInterface<SlotLayout> {
 protected:
  static std::string Example(char label, std::string_view id) {
    std::string line = label == 0 ? "" : GetParam().label;
    std::ranges::replace(line, '?', label);
    return StrCat(line, GetParam().before_id, id, GetParam().after_id, "\n");
  }
};

TEST_P(SlotFilesTest, KeepsAllBitsOfAnIdAndScoresWithoutLabels) {
  const std::vector<std::string> ids = {"9007199254740992", "9007199254740993",
                                        "9223372036854775807", "9223372036854775808",
                                        "18446744073709551615"};
  std::string labelled;
  std::string unlabelled;
  for (size_t i = 0; i < ids.size(); ++i) {
    labelled += Example("01"[i % 2], ids[i]);
    unlabelled += Example(0, ids[i]);
  }
  folder().Write("labelled", labelled);
  folder().Write("unlabelled", unlabelled);
  EXPECT_EQ(Ok("hedgerow train models/lr.pbtxt --train=- --out=m --json <labelled").Json()["keys"],
            ids.size());
  EXPECT_EQ(Ok("hedgerow eval m --data=labelled --json").Json()["auc"], 1);
  const std::string scores = Ok("hedgerow predict m --data=labelled").out;
  EXPECT_EQ(Ok("hedgerow predict m --data=unlabelled").out, scores);
  EXPECT_EQ(Ok("gzip <unlabelled | hedgerow predict m --data=-").out, scores);

  if (GetParam().format == std::string_view("vw")) return;
  const std::string rows = Ok("hedgerow export_rows m --out=-").out;
  EXPECT_THAT(rows, HasSubstr(ids[1]));
  EXPECT_THAT(rows, HasSubstr(ids[2]));
  folder().Write("bad", labelled + Example('1', "18446744073709551616"));
  ExpectRefusal("hedgerow train models/lr.pbtxt --train=bad", {"bad:6", "18446744073709551616"});
}

INSTANTIATE_TEST_SUITE_P(Formats, SlotFilesTest,
                         ::testing::Values(SlotLayout{"libsvm", "? ", "", ":1"},
                                           SlotLayout{"libffm", "? ", "4:", ":1"},
                                           SlotLayout{"vw", "? ", "|a ", ""},
                                           SlotLayout{"multislot", "1 ? ", "1 ", ""},
                                           SlotLayout{"slot_feasign", "click:? ", "4:", ""},
                                           SlotLayout{"feasign_slot", "?:1 ", "", ":4"}),
                         [](const auto& layout) { return std::string(layout.param.format); });

class SlotModelsTest : public CommandTest {
 protected:
  // What LR, once trained on a file, predicts for it.
  std::string Scores(const std::string& file) const {
    Ok(StrCat("hedgerow train models/lr.pbtxt --out=m --batch_size=2 --train=", file));
    return Ok(StrCat("hedgerow predict m --data=", file)).out;
  }
};

TEST_F(SlotModelsTest, RefusesPaddlesOtherOrder) {
  folder().Write("slot", "click:1 2:70 3:80\nclick:0 2:71 3:81\n");
  folder().Write("feasign", "1:1 70:2 80:3\n0:1 71:2 81:3\n");
  folder().Write("numbered", "1:1 2:70 3:80\n1:0 2:71 3:81\n");
  Ok("for f in slot feasign; do hedgerow train models/lr.pbtxt --train=$f --out=$f.model; done");
  ExpectRefusal("hedgerow predict slot.model --data=feasign", {"has the format 'feasign_slot'"});
  ExpectRefusal("hedgerow predict feasign.model --data=numbered", {"the format 'slot_feasign'"});
  Ok("hedgerow predict slot.model --data=feasign --format=slot_feasign");
}

TEST_F(SlotModelsTest, ANamespaceIsLikeATablesColumn) {
  folder().Write("a.vw", "1 |user ann |item x\n-1 |user bob |item x\n1 id|user ann |item y\n");
  folder().Write("a.csv", "label,user,item\n1,ann,x\n0,bob,x\n1,ann,y\n");
  EXPECT_EQ(Scores("a.vw"), Scores("a.csv"));
}

TEST_F(SlotModelsTest, LibSvmAndVowpalWabbitAgreeOnValuesAndWeights) {
  folder().Write("a.vw", "1 3 | 1:0.5 2\n-1 |:2 2 3:2\n1 0.5 | 1\n");
  folder().Write("a.svm", "1:3 1:0.5 2:1\n-1 2:2 3:4\n1:0.5 1:1\n");
  folder().Write("unweighted.svm", "1 1:0.5 2:1\n-1 2:2 3:4\n1 1:1\n");
  EXPECT_EQ(Scores("a.vw"), Scores("a.svm"));
  EXPECT_NE(Scores("a.vw"), Scores("unweighted.svm"));
}

TEST_F(SlotModelsTest, ASeparatorMakesATableOfWhatLooksLikeSlots) {
  folder().Write("a", "1 0 1 5\n1 1 1 6\n");
  const std::string train = "hedgerow train models/lr.pbtxt --train=a --json";
  EXPECT_EQ(Ok(train).Json()["keys"], 2);
  EXPECT_EQ(Ok(train + " --separator=space --label=2").Json()["keys"], 4);
}

TEST_F(SlotModelsTest, PaddlesTwoCriteoFilesGiveOneModel) {
  const std::optional<std::string> counted = FindData("formats/paddle_multislot_criteo.txt");
  const std::optional<std::string> named = FindData("formats/paddle_slot_feasign_criteo.txt");
  if (!counted || !named) GTEST_SKIP() << "the real data is absent";
  EXPECT_EQ(Scores(*counted), Scores(*named));
}

}  // namespace
}  // namespace hedgerow::testing
