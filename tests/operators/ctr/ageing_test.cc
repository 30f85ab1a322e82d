#include "framework/table/ageing.h"

#include "tests/support/ctr_runner.h"

namespace hedgerow::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

TEST(CtrShrink, DecaysTheCountsAndThenRemovesLowScores) {
  CtrRunner ctr({.ctr = "embedx_dim: 2 embedx_threshold: 0"});
  ctr.Step(Shown(1, 8));
  ctr.Step(Shown(2, 9));
  ctr.Step(Shown(3, 100, 50));
  ctr.head().MarkSaved();
  EXPECT_EQ(Shrink(ctr.head()).rows, 1);
  EXPECT_THAT(ctr.Head(1), IsEmpty());
  EXPECT_THAT(ctr.Vector(1), IsEmpty());
  EXPECT_THAT(ctr.Head(2), IsAbout({8.82F, 0, 0.9F, 0}));
  EXPECT_THAT(ctr.Head(3), IsAbout({98, 49, 55, 0}));
  EXPECT_FALSE(ctr.head().HasChanged(StatsOf(ctr.Row(3))));
  EXPECT_EQ(ctr.Step(Shown(3, 1, 1)).at(0), 98);
  EXPECT_THAT(ctr.Head(3), IsAbout({99, 50, 56, 0}));
}

TEST(CtrShrink, RemovesKeysUnseenForMoreThan30DaysWaitingOnesToo) {
  CtrRunner ctr({.table = "entry { count_filter: 2 }"});
  ctr.Step(Shown(1, 20, 20));
  ctr.Step(Shown(2, 1));
  for (int day = 0; day <= 30; ++day) EndDay(ctr.head());
  EXPECT_THAT(ctr.Vector(1), SizeIs(2));
  EXPECT_EQ(ctr.head().waiting(), 1);
  const Removal removal = EndDay(ctr.head());
  EXPECT_EQ(removal.rows, 1);
  EXPECT_EQ(removal.waiting, 1);
  EXPECT_THAT(ctr.Vector(1), IsEmpty());
}

TEST(CtrShrink, PrefersItsOwnDaysToTheTables) {
  CtrRunner ctr({.ctr = "embedx_dim: 2 delete_after_unseen_days: 0"});
  ctr.Step(Shown(1, 5, 5));
  EndDay(ctr.head());
  ctr.Step(Shown(2, 5, 5));
  EXPECT_EQ(Shrink(ctr.head(), 2).rows, 0);
  EXPECT_EQ(Shrink(ctr.head()).rows, 1);
  EXPECT_THAT(ctr.Head(1), IsEmpty());
}

TEST(CtrShrink, DecaysAsPreciselyAfterACentury) {
  CtrRunner ctr({.table = "shards: 1"});
  for (int day = 0; day < 36500; ++day) EndDay(ctr.head());
  ctr.Step(Shown(1, 100));
  EXPECT_EQ(ctr.Head(1).at(0), 100);
  EndDay(ctr.head());
  EXPECT_EQ(ctr.Head(1).at(0), 98);
}

TEST(CtrServing, KeepsScoresFromOneAndAHalfFor16Days) {
  CtrRunner ctr({});
  const CtrRows rows(ctr.head());
  ctr.Step(Shown(1, 14));
  ctr.Step(Shown(2, 15));
  ctr.Step(Shown(3, 9, 9));
  EXPECT_FALSE(rows.KeepsForServing(ctr.Row(1)));
  EXPECT_FALSE(rows.IsDueForDelta(ctr.Row(1)));
  EXPECT_TRUE(rows.KeepsForServing(ctr.Row(2)));
  EndDay(ctr.head());
  EXPECT_FALSE(rows.KeepsForServing(ctr.Row(2)));
  for (int day = 1; day <= 16; ++day) EndDay(ctr.head());
  EXPECT_TRUE(rows.KeepsForServing(ctr.Row(3)));
  EndDay(ctr.head());
  EXPECT_FALSE(rows.KeepsForServing(ctr.Row(3)));
}

TEST(CtrServing, SendsARowAgainOnceItsDeltaScoreReachesAQuarter) {
  CtrRunner ctr({});
  const CtrRows rows(ctr.head());
  ctr.Step(Shown(1, 2, 2));
  EXPECT_TRUE(rows.IsDueForDelta(ctr.Row(1)));
  for (const bool changes : {true, false}) {
    ctr.head().MarkSaved();
    rows.ResetDeltaScore(ctr.Row(1));
    EXPECT_EQ(ctr.head().HasChanged(StatsOf(ctr.Row(1))), changes);
  }
  ctr.Step(Shown(1, 2));
  EXPECT_FALSE(rows.IsDueForDelta(ctr.Row(1)));
  ctr.Step(Shown(1, 1));
  EXPECT_TRUE(rows.IsDueForDelta(ctr.Row(1)));
}

TEST(CtrBudget, EvictsTheLowestScoreAsDecayHasLeftIt) {
  CtrRunner ctr({.ctr = "embedx_dim: 2 embedx_threshold: 0 show_click_decay_rate: 0.25",
                 .table = "max_keys: 2 evict_by: 'score'"});
  ctr.Step(Shown(1, 6, 6));
  EndDay(ctr.head());
  ctr.Step(Shown(2, 2, 2));
  // The scores are 1.5, 2 and 3.
  ctr.Step(Shown(3, 30));
  EXPECT_THAT(ctr.Head(1), IsEmpty());
  EXPECT_THAT(ctr.Vector(1), IsEmpty());
  // Now the newest and most often seen has the lowest, 1.9.
  ctr.Step(Shown(4, 19));
  EXPECT_THAT(ctr.Head(4), IsEmpty());
  EXPECT_THAT(ctr.Head(2), SizeIs(4));
  EXPECT_THAT(ctr.Head(3), SizeIs(4));
}

}  // namespace
}  // namespace hedgerow::testing
