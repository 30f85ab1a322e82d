#include "data/schema/sample.h"
#include "tests/data/schema/schema_fixture.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

class SchemaLabelsTest : public SchemaFixture {
 protected:
  static std::string Labelled(const std::string& labels) {
    std::string text = "y,a\n";
    for (const std::string& label : Split(labels, ' ')) text += label + ",u\n";
    return text;
  }
  // What the label's entry has after its name and role.
  static std::string Settings(const proto::DataSchema& schema) {
    const std::string text = Entry(schema, "y");
    const size_t start = text.find("LABEL") + 5;
    return std::string(Trim(text.substr(start, text.size() - 1 - start)));
  }
  std::string Settled(const std::string& labels, const ColumnFlags& flags = {}) {
    return Settings(Complete(Labelled(labels), flags));
  }
};

TEST_F(SchemaLabelsTest, TakesTheOneUsualName) {
  EXPECT_THAT(Completing("a,b\nu,1\nv,0\n", {.ignore = {"a"}}),
              Refuses("--label", "stands in 'b'"));
  EXPECT_THAT(Completing("y,click\n1,1\n"), Refuses("'y' and 'click'", "--label"));
  EXPECT_EQ(Types(Complete("y,click\n1,1\n", {.dense = {"y"}})), "click:label y:number");
  EXPECT_EQ(Types(Complete("y,click,a\n1,1,0\n", {.label = {"y", "a"}})),
            "y:label a:label click:text");
  UseProgram(R"(sparse: "ids")");
  EXPECT_EQ(Types(Complete("b,a\nwhatever,u\n")), "a:text b:text");
  EXPECT_THAT(Completing("y,a\nview,u\ncart,u\nbuy,u\n"), Refuses("--positive"));
}

TEST_F(SchemaLabelsTest, TruthsNeedNoFlagAndStraysAreLeftToTheRealPass) {
  for (const char* labels :
       {"0 1", "-1 1", "true False", "yes no", "0 1 2 1", "0 0 0 x", "0.0 1.0"}) {
    EXPECT_EQ(Settled(labels), "") << labels;
  }
  EXPECT_EQ(Settled("0.2 0.9 1"), "kind: PROBABILITY");
}

TEST_F(SchemaLabelsTest, OtherLabelsNameTheFlagThatTheyNeed) {
  EXPECT_THAT(Completing(Labelled("ham spam ham")), Refuses("'ham' and 'spam'", "--positive"));
  EXPECT_THAT(Completing(Labelled("1 2 2 1")), Refuses("'1' and '2'", "--positive"));
  EXPECT_THAT(Completing(Labelled("1 4 5 3.5 4")), Refuses("--positive_from", "models/mf.pbtxt"));
  EXPECT_THAT(Completing(Labelled("a b c")), Refuses("--positive"));
  EXPECT_THAT(Completing(Labelled("1 0 -1")), Refuses("both -1 and 0", "--positive_from=1"));
  EXPECT_EQ(Settled("1 0 -1", {.positive_from = 1}), "positive_from: 1");
}

TEST_F(SchemaLabelsTest, RecordsTheNegativeWords) {
  const ColumnFlags spam = {.positive = {"spam"}};
  EXPECT_EQ(Settled("ham Spam HAM. spam hma", spam), R"(positive: "spam" negative: "ham")");
  EXPECT_EQ(Settled("a b spam a b", spam), R"(positive: "spam" negative: "a" negative: "b")");
  EXPECT_THAT(Completing(Labelled("ham eggs"), spam), Refuses("no example", "'spam'", "'eggs'"));
  EXPECT_EQ(Settled("3 4", {.positive_from = 4}), "positive_from: 4");
  EXPECT_THAT(Completing(Labelled("3 4"), {.positive_from = 5}), Refuses("--positive_from=5"));
}

TEST_F(SchemaLabelsTest, LooksPastTheSampleOfSortedData) {
  const std::string hams = Rows("y,a", kSampleRows + 1, [](int) { return "ham,u"; });
  const ColumnFlags spam = {.positive = {"spam"}};
  EXPECT_EQ(Settings(CompleteSchema(Request({hams + "spam,u\n"}, spam))),
            R"(positive: "spam" negative: "ham")");
  const std::vector<std::string> files = {Labelled("ham ham"), Labelled("spam spam")};
  EXPECT_THAT([&] { CompleteSchema(Request(files)); }, Refuses("'ham' and 'spam'"));
  EXPECT_THAT([&] { CompleteSchema(Request(files, {.positive = {"span"}})); },
              Refuses("no example"));
}

TEST_F(SchemaLabelsTest, TheLossDecidesTheKind) {
  UseProgram(kAllInputs, "squared_loss");
  EXPECT_EQ(Settled("0 1"), "kind: VALUE");
  UseProgram(kAllInputs, "softmax_cross_entropy");
  EXPECT_EQ(Settled("0 2 1"), "kind: CLASS");
  EXPECT_EQ(Settled("c a B a"), R"(kind: CLASS classes: "a" classes: "B" classes: "c")");
  EXPECT_EQ(Settled("1 2 3 3"), R"(kind: CLASS classes: "1" classes: "2" classes: "3")");
  EXPECT_THAT(Completing(Labelled("a b c d")), Refuses("--set=top.size=4"));
  EXPECT_THAT(Completing(Labelled("0 1 2 3 4")), Refuses("--set=top.size=5"));
}

TEST_F(SchemaLabelsTest, WithAnUnknownLossTheSampleDecides) {
  UseProgram(kAllInputs, "sub");
  EXPECT_EQ(Settled("0 1"), "");
  EXPECT_EQ(Settled("3 4.5 -2"), "kind: VALUE");
  EXPECT_THAT(Settled("a b c"), HasSubstr("kind: CLASS"));
}

TEST_F(SchemaLabelsTest, AmongSeveralLabelsAFlagIsForThoseThatNeedIt) {
  const auto schema =
      Complete("click,y\n1,5\n0,2\n", {.label = {"click", "y"}, .positive_from = 4});
  EXPECT_EQ(Entry(schema, "click"), R"(column { name: "click" role: LABEL })");
  EXPECT_EQ(Settings(schema), "positive_from: 4");
}

}  // namespace
}  // namespace hedgerow::testing
