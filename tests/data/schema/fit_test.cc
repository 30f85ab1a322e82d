#include "data/schema/fit.h"

#include <cmath>

#include "data/schema/distinct_counter.h"
#include "data/schema/saved_schema.h"
#include "kernels/cpu/parallel.h"
#include "kernels/math/hash.h"
#include "tests/data/schema/schema_fixture.h"

namespace hedgerow::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class FitSchemaTest : public SchemaFixture {
 protected:
  proto::DataSchema Fitted(const std::vector<std::string>& texts, const ColumnFlags& flags,
                           const std::string& given = "", const Sampling& sampling = {}) {
    SchemaRequest request = Request(texts, flags, given);
    request.holdout = sampling.holdout;
    proto::DataSchema schema = CompleteSchema(request);
    FitSchema(request, schema);
    return schema;
  }
  SchemaColumn Quartiles(int rows, const std::function<int(int)>& value) {
    const std::string text = Rows("y,x", rows, [&](int i) { return StrCat("1,", value(i)); });
    return Fitted({text}, {}, R"(column { name: "x" quantiles: 4 })").column(1);
  }
};

TEST_F(FitSchemaTest, StandardisesOverAllFilesWithoutMissingCellsOrWeightlessRows) {
  const auto schema = Fitted({"y,x,c,w\n1,2,5,1\n0,,5,1\n0,900,5,0\n", "w,c,x,y\n1,5,8,0\n"},
                             {.weight = {"w"}, .standardise = {"x", "c"}});
  EXPECT_THAT(Entry(schema, "x"), HasSubstr("mean: 5 std: 3"));
  EXPECT_THAT(Entry(schema, "c"), HasSubstr("mean: 5 std: 1"));
}

TEST_F(FitSchemaTest, StandardisesAfterTheTransform) {
  const auto schema = Fitted({"y,x\n1,0\n0,7\n"}, {.dense = {"x"}, .standardise = {"x"}});
  EXPECT_NEAR(schema.column(1).mean(), std::log(8.0) / 2, 1e-6);
}

TEST_F(FitSchemaTest, LeavesOutTheHeldOutRows) {
  const Sampling sampling = {.holdout = 0.3};
  const std::string text =
      Rows("y,x", 50, [&](int i) { return sampling.Takes(i + 1) ? "1,2" : "1,1000"; });
  ASSERT_THAT(text, HasSubstr("1000"));
  EXPECT_EQ(Fitted({text}, {.standardise = {"x"}}, "", sampling).column(1).mean(), 2);
}

TEST_F(FitSchemaTest, BucketsAreEquallyFullButKeepEqualValuesTogether) {
  EXPECT_THAT(Quartiles(100, [](int i) { return 99 - i; }).boundaries(), ElementsAre(25, 50, 75));
  EXPECT_THAT(Quartiles(100, [](int i) { return i < 91 ? 0 : i; }).boundaries(),
              ElementsAre(91, 94, 97));
  EXPECT_THAT(Quartiles(100, [](int i) { return i < 5 ? 1 : 999; }).boundaries(), ElementsAre(999));
  EXPECT_FALSE(NeedsFitting(Quartiles(10, [](int) { return 7; })));
}

TEST_F(FitSchemaTest, QuantilesOfALongFileComeFromAllOfIt) {
  EXPECT_THAT(
      Quartiles(80'000, [](int i) { return i; }).boundaries(),
      ElementsAre(DoubleNear(20'000, 400), DoubleNear(40'000, 400), DoubleNear(60'000, 400)));
}

TEST_F(FitSchemaTest, ABadCellIsRefusedWithItsLineOrSkipped) {
  const std::vector<std::string> texts = {"y,x\n1,2\n0,abc\n1,4\n"};
  EXPECT_THAT([&] { Fitted(texts, {.standardise = {"x"}}); }, Refuses("data0:3", "'abc'"));
  options().max_bad_lines = 1;
  EXPECT_EQ(Fitted(texts, {.standardise = {"x"}}).column(1).mean(), 3);
}

TEST_F(FitSchemaTest, TheSavedSchemaHoldsAgainstAllButWhatMadeIt) {
  const std::string text = "y,x,n,a,b\nspam,1,5,u|v,p\nham,3,6,w,q\n";
  const ColumnFlags flags = {
      .standardise = {"x"}, .list = {"a"}, .crosses = {{"a", "b"}}, .positive = {"spam"}};
  const std::string given = R"(column { name: "N" quantiles: 2 } column { name: "x" })";
  const proto::DataSchema saved = Fitted({text}, flags, given);
  const auto resuming = [&](const ColumnFlags& now, const std::string& written = "") {
    return [=, this] { RequireSameSchema(Request({text}, now, written), saved); };
  };
  EXPECT_NO_THROW(resuming(flags, given)());
  EXPECT_NO_THROW(resuming({})());
  EXPECT_NO_THROW(resuming({}, SchemaText(saved))());
  EXPECT_THAT(resuming({.dense = {"b"}}), Refuses("\"b\"", "NUMBER", "--warm_start"));
  EXPECT_THAT(resuming({.buckets = {"x"}}), Refuses("'x.bucket'", "--warm_start"));
  EXPECT_THAT(resuming({.positive = {"ham"}}), Refuses("--positive", "--warm_start"));
  EXPECT_THAT(resuming({.negative_rate = 0.5}), Refuses("--warm_start"));
  EXPECT_THAT(resuming({}, R"(column { name: "N" quantiles: 3 })"), Refuses("--warm_start"));
  EXPECT_THAT(resuming({}, R"(column { name: "x" role: NUMBER })"), Refuses("--warm_start"));
}

TEST(DistinctCounterTest, IsExactForFewAndCloseForMany) {
  DistinctCounter counter;
  for (uint64_t i = 0; i < 40'000; ++i) counter.Add(math::Mix(i % 1000));
  EXPECT_EQ(counter.Count(), 1000);
  EXPECT_TRUE(counter.exact());
  for (uint64_t i = 0; i < 60'000; ++i) counter.Add(math::Mix(i));
  EXPECT_NEAR(static_cast<double>(counter.Count()), 60'000, 1500);
  EXPECT_FALSE(counter.exact());
}

class FitOnThreadsTest : public FitSchemaTest {
 protected:
  static std::string Counting(int bad_from) {
    return Rows("y,x,z", 20000, [=](int i) {
      return StrCat(i % 2, ",", i < bad_from ? StrCat(i) : "oops", ",", i);
    });
  }
  const ColumnFlags flags_ = {.standardise = {"x"}, .buckets = {"z"}};
};

TEST_F(FitOnThreadsTest, SeesEachRowOnceOnAnyThreads) {
  proto::DataSchema alone;
  cpu::RunWithThreads(1, [&] { alone = Fitted({Counting(20000)}, flags_); });
  EXPECT_THAT(FindEntry(alone, "x")->mean(), DoubleNear(9999.5, 1e-6));
  cpu::RunWithThreads(4, [&] {
    EXPECT_EQ(Fitted({Counting(20000)}, flags_).SerializeAsString(), alone.SerializeAsString());
  });
}

TEST_F(FitOnThreadsTest, NamesTheFirstBadLine) {
  cpu::RunWithThreads(4, [&] {
    EXPECT_THAT([&] { Fitted({Counting(17000)}, flags_); },
                ::testing::ThrowsMessage<InputError>(HasSubstr(":17002: ")));
  });
}

}  // namespace
}  // namespace hedgerow::testing
