#include "framework/registry/registry.h"

#include <gmock/gmock.h>

#include "framework/op/op_registry.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

// Nothing here adds to the global registries, whose entries other tests go through.
namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

TEST(Registry, FindsEntriesByNameAndKeepsThemInPlace) {
  Registry<int> registry("optimizer");
  registry.Add("sgd", 1);
  const int* first = registry.Find("sgd");
  registry.Add("adagrad", 2);
  EXPECT_EQ(&registry.Get("sgd"), first);
  EXPECT_EQ(registry.Get("adagrad"), 2);
  EXPECT_EQ(registry.Find("adam"), nullptr);
  EXPECT_THAT(registry.Names(), ElementsAre("adagrad", "sgd"));
  EXPECT_THAT([&] { registry.Get("adagard"); },
              Refuses("unknown optimizer 'adagard'", "did you mean 'adagrad'"));
  EXPECT_THAT([&] { registry.Add("sgd", 3); }, Refuses("'sgd'", "already registered"));
  EXPECT_EQ(registry.Get("sgd"), 1);
}

struct Gear {
  virtual ~Gear() = default;
  int64_t teeth = 0;
};

struct Spur : Gear {
  static void Describe(AttrMaker& maker) {
    maker.AddAttr<int64_t>("teeth", "").SetDefault(12).AtLeast(3);
  }
  explicit Spur(const Attributes& attrs) { teeth = attrs.Get<int64_t>("teeth"); }
};

struct Blank : Gear {
  static void Describe(AttrMaker& /*maker*/) {}
};

TEST(ComponentRegistry, BuildsFromCheckedSettings) {
  ComponentRegistry<Gear> gears("gear");
  gears.Add<Spur>("spur");
  gears.Add<Blank>("blank");
  EXPECT_EQ(gears.Create({"spur"})->teeth, 12);
  EXPECT_EQ(gears.Create({"spur", {{"teeth", 5}}})->teeth, 5);
  EXPECT_EQ(gears.Create({"blank"})->teeth, 0);
  EXPECT_THAT([&] { gears.Create({"spur", {{"teeth", 2}}}); },
              Refuses("gear 'spur'", "at least 3"));
  EXPECT_THAT([&] { gears.Create({"spru"}); }, Refuses("did you mean 'spur'"));
}

TEST(Registration, TheLibraryLoadsWithoutFaultsAndLaterOnesAreCollected) {
  EXPECT_EQ(TakeRegistrationErrors(), "");
  RegisterSafely("a", [] { Refuse("first"); });
  RegisterSafely("b", [] { Refuse("second"); });
  EXPECT_EQ(TakeRegistrationErrors(), "registering 'a': first\nregistering 'b': second");
  EXPECT_EQ(TakeRegistrationErrors(), "");
}

TEST(Registration, KernelsAreChosenByPlaceAndType) {
  EXPECT_NE(FindKernel("matmul", Device::kCpu, DataType::kFp32), nullptr);
  EXPECT_EQ(FindKernel("matmul", Device::kCpu, DataType::kInt64), nullptr);
  EXPECT_EQ(FindKernel("matmul", Device::kGpu, DataType::kFp32), nullptr);
}

TEST(OpMaker, OnlyTheLastPortMayBeVariadic) {
  OpMaker maker("test");
  maker.AddInput("First", "");
  maker.AddInput("Rest", "").Variadic();
  EXPECT_EQ(maker.input(0).name, "First");
  EXPECT_EQ(maker.input(5).name, "Rest");
  EXPECT_THROW(maker.AddInput("Late", ""), Error);
}

TEST(LoadPlugin, RefusesAFileThatIsNoLibrary) {
  const TempFolder temp;
  EXPECT_THAT([&] { LoadPlugin(temp.Path("missing.so")); }, Refuses("missing.so", "cannot load"));
  EXPECT_THAT([&] { LoadPlugin(temp.Write("text.so", "text")); }, Refuses("text.so"));
}

}  // namespace
}  // namespace hedgerow::testing
