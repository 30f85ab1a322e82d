#include "framework/registry/attribute.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Ints = std::vector<int64_t>;
using Floats = std::vector<double>;
using Strings = std::vector<std::string>;

AttrMaker SampleMaker() {
  AttrMaker maker;
  maker.AddAttr<int64_t>("size", "").AtLeast(1).AtMost(10);
  maker.AddAttr<float>("rate", "").SetDefault(0.5).GreaterThan(0).LessThan(2);
  maker.AddAttr<std::string>("mode", "").SetDefault("sum").OneOf({"sum", "mean"});
  maker.AddAttr<bool>("bias", "").Optional();
  maker.AddAttr<Ints>("axes", "").Optional().AtLeast(0);
  maker.AddAttr<Floats>("values", "").Optional();
  maker.AddAttr<Strings>("names", "").Optional();
  return maker;
}

Attributes ResolveWith(const std::string& name, const AttrValue& value) {
  Attributes given{{"size", 1}};
  given.Set(name, value);
  return SampleMaker().Resolve(given);
}

auto Resolving(const std::string& name, const AttrValue& value) {
  return [=] { ResolveWith(name, value); };
}

TEST(AttrMaker, FillsInDefaults) {
  const Attributes attrs = ResolveWith("size", 10);
  EXPECT_EQ(attrs, (Attributes{{"mode", "sum"}, {"rate", 0.5}, {"size", 10}}));
  EXPECT_EQ(attrs.GetOptional<bool>("bias"), std::nullopt);
  EXPECT_EQ(attrs.GetOptional<float>("rate"), 0.5F);
}

TEST(AttrMaker, ConvertsWhereNothingIsLost) {
  EXPECT_EQ(ResolveWith("rate", 1).Get<float>("rate"), 1);
  EXPECT_THAT(ResolveWith("axes", 3).Get<Ints>("axes"), ElementsAre(3));
  EXPECT_THAT(ResolveWith("values", 3).Get<Floats>("values"), ElementsAre(3));
  EXPECT_THAT(ResolveWith("values", 0.5).Get<Floats>("values"), ElementsAre(0.5));
  EXPECT_THAT(ResolveWith("values", Ints{1, 2}).Get<Floats>("values"), ElementsAre(1, 2));
  EXPECT_THAT(ResolveWith("names", "a").Get<Strings>("names"), ElementsAre("a"));
  EXPECT_THAT(ResolveWith("names", Ints{}).Get<Strings>("names"), IsEmpty());
}

TEST(AttrMaker, RefusesAWrongType) {
  EXPECT_THAT(Resolving("size", 2.5), Refuses("'size'", "takes `i`", "`f: 2.5`"));
  EXPECT_THAT(Resolving("bias", 1), Refuses("'bias'", "takes `b`"));
  EXPECT_THAT(Resolving("rate", "fast"), Refuses("`s: 'fast'`"));
  EXPECT_THAT(Resolving("names", Ints{1, 2}), Refuses("`ints: [1, 2]`"));
}

TEST(AttrMaker, RefusesValuesOutOfRange) {
  EXPECT_THAT(Resolving("size", 0), Refuses("'size' is 0", "at least 1 and at most 10"));
  EXPECT_THAT(Resolving("size", 11), Refuses("'size' is 11"));
  EXPECT_THAT(Resolving("rate", 0.0), Refuses("'rate' is 0", "above 0 and below 2"));
  EXPECT_THAT(Resolving("rate", 2.0), Refuses("'rate' is 2"));
  EXPECT_THAT(Resolving("axes", Ints{0, -1}), Refuses("'axes' is -1"));
  EXPECT_THAT(Resolving("mode", "maen"), Refuses("'maen'", "did you mean 'mean'"));
  for (const double value : {double{NAN}, -HUGE_VAL, 1e39}) {
    EXPECT_THAT(Resolving("values", Floats{1, value}), Refuses("'values'", "not a finite"));
  }
}

TEST(AttrMaker, RefusesUnknownAndMissingNames) {
  EXPECT_THAT(Resolving("raet", 1), Refuses("'raet'", "did you mean 'rate'"));
  EXPECT_THAT([] { SampleMaker().Resolve({}); }, Refuses("'size'", "required"));
  EXPECT_THAT([] { AttrMaker().Resolve({{"size", 1}}); }, Refuses("'size'", "nor any other"));
}

TEST(AttrMaker, ADefaultMustHaveTheDeclaredType) {
  EXPECT_THROW(AttrMaker().AddAttr<int64_t>("size", "").SetDefault(0.5), Error);
}

TEST(Attributes, SetReplacesAndOnlySelects) {
  Attributes attrs{{"a", 1}, {"b", true}};
  attrs.Set("a", 2);
  EXPECT_EQ(attrs.Only({"a", "c"}), (Attributes{{"a", 2}}));
  EXPECT_NE(attrs, (Attributes{{"a", 1}, {"b", true}}));
  EXPECT_THROW(attrs.Get<int64_t>("c"), Error);
}

TEST(Attributes, LongListsAreCutInMessages) {
  EXPECT_EQ(ToString(Strings{"a", "b"}), "['a', 'b']");
  EXPECT_THAT(ToString(Ints(1000, 1)), ::testing::MatchesRegex(R"(\[(1, ){16}\.\.\.\])"));
}

}  // namespace
}  // namespace hedgerow::testing
