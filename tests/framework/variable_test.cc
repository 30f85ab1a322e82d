#include "framework/variable/variable.h"

#include <gmock/gmock.h>

#include <map>

#include "framework/registry/op_desc.h"
#include "kernels/cpu/parallel.h"
#include "tests/support/expect.h"
#include "tests/support/tables.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using Extent = StateSpec::Extent;

TEST(Place, ParsesWhatItPrints) {
  for (const char* text : {"cpu", "gpu:0", "gpu:12"}) EXPECT_EQ(StrCat(Place::Parse(text)), text);
  EXPECT_EQ(Place::Parse("gpu"), (Place{Device::kGpu, 0}));
  for (const char* text : {"", "CPU", "cpu:0", "gpu:", "gpu:-1", "gpu:1x", "gpu:99999999999"}) {
    EXPECT_THAT([&] { Place::Parse(text); }, Refuses(StrCat(Quoted{text}), "gpu:N"));
  }
}

TEST(LoDTensor, KeepsItsAlignedMemoryUnlessItMustGrow) {
  LoDTensor tensor;
  tensor.Resize({0});
  EXPECT_NE(tensor.data(), nullptr);
  tensor.Resize({4, 8});
  const float* memory = tensor.data();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % 64, 0);
  tensor.Resize({2});
  tensor.Resize({32});
  EXPECT_EQ(tensor.data(), memory);
  EXPECT_THROW(tensor.data<int64_t>(), Error);
  EXPECT_THAT([] { Buffer().Reserve(INT64_MAX); }, Refuses("of memory left"));
}

TEST(LoDTensor, CopiesOrSharesElements) {
  LoDTensor source;
  source.Resize({1, 1});
  *source.data() = 3;
  LoDTensor copy;
  copy.Resize({1});
  copy.CopyElementsFrom(source);
  *source.data() = 4;
  EXPECT_EQ(*copy.data(), 3);
  copy.ShareMemoryWith(source);
  EXPECT_EQ(*copy.data(), 4);
  copy.Resize({2});
  EXPECT_THROW(copy.CopyElementsFrom(source), Error);
}

TEST(Parameter, KeepsStateByName) {
  Parameter parameter({2, 3, 4});
  Parameter::State& steps = parameter.AddState({"steps", Extent::kPerRow, 5});
  EXPECT_EQ(parameter.AddState({"moment"}).values.size(), 24);
  EXPECT_EQ(parameter.AddState({"power", Extent::kSingle}).values.size(), 1);
  steps.values.data()[0] = 6;
  EXPECT_EQ(&parameter.AddState({"steps", Extent::kPerRow, 5}), &steps);
  EXPECT_THAT(std::span(steps.values.data(), steps.values.size()), ElementsAre(6, 5));
  EXPECT_THAT([&] { parameter.AddState({"steps"}); }, Refuses("'steps'", "different extents"));
  EXPECT_THAT([&] { parameter.state("mask"); }, Refuses("'mask'"));
  EXPECT_EQ(Parameter({7}).height(), 1);
}

TEST(Variable, RefusesToBeTakenForAnotherKind) {
  Variable tensor(VarMeta{.shape = {2}});
  Variable rows(SelectedRowsMeta(3));
  Variable table(MakeTable(4, 1));
  Variable parameter(std::make_unique<Parameter>(Shape{5}));
  EXPECT_EQ(rows.rows().width(), 3);
  EXPECT_EQ(table.meta().shape, Shape({kUnknown, 4}));
  EXPECT_EQ(&parameter.tensor(), &parameter.parameter().value());
  EXPECT_THAT([&] { tensor.parameter(); }, Refuses("`param`"));
  EXPECT_THAT([&] { rows.table(); }, Refuses("expected a table", "found a sparse gradient"));
  EXPECT_THAT([&] { table.tensor(); }, Refuses("expected a dense tensor", "found a table"));
  EXPECT_THAT([&] { parameter.rows(); }, Refuses("expected a sparse gradient"));
}

TEST(Scope, LooksInItselfAndThenInItsAncestors) {
  Scope root;
  const Variable& outer = root.Add("x", Variable(VarMeta{}));
  const Variable& shared = root.Add("w", Variable(VarMeta{}));
  Scope middle(&root);
  Scope child(&middle);
  const Variable& inner = child.Add("x", Variable(VarMeta{}));
  child.Add("y", Variable(VarMeta{}));
  EXPECT_EQ(&child.Get("w"), &shared);
  EXPECT_EQ(child.Find("x"), &inner);
  EXPECT_EQ(middle.Find("x"), &outer);
  EXPECT_EQ(root.Find("y"), nullptr);
  EXPECT_THAT([&] { root.Get("y"); }, Refuses("'y'"));
}

TEST(SelectedRowsThreads, MergeSumsTheRowsOfEqualKeys) {
  constexpr int64_t kWidth = 3;
  SelectedRows rows(kWidth);
  for (const int64_t count : {5, 20000, 0, 300}) {
    std::vector<uint64_t> keys = RandomKeys(count, count);
    std::vector<float> values;
    std::map<uint64_t, std::array<float, kWidth>> expected;
    for (uint64_t& key : keys) {
      key = key % 200 - 100;
      for (float& sum : expected[key]) {
        // Small whole numbers sum exactly in any order.
        sum += values.emplace_back(static_cast<float>(values.size() % 7));
      }
    }
    cpu::RunWithThreads(3, [&] { rows.Merge(keys, values.data()); });
    ASSERT_EQ(rows.size(), std::ssize(expected));
    decltype(expected) merged;
    for (int64_t i = 0; i < rows.size(); ++i) {
      std::copy_n(rows.values() + i * kWidth, kWidth, merged[rows.keys()[i]].begin());
    }
    EXPECT_EQ(merged, expected);
  }
}

TEST(SelectedRows, ForgetsWhereRowsAreWhenItsKeysChange) {
  const auto table = MakeTable(1, 1);
  const std::vector<uint64_t> keys = {1, 2};
  SelectedRows rows(1);
  rows.SetKeys(keys);
  rows.locations() = See(*table, keys);
  SelectedRows gradient(1);
  gradient.SetKeysLike(rows);
  EXPECT_TRUE(table->IsCurrent(gradient.locations()));
  gradient.SetKeys(std::span(keys).first(1));
  EXPECT_FALSE(table->IsCurrent(gradient.locations()));
}

}  // namespace
}  // namespace hedgerow::testing
