#include <gmock/gmock.h>

#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ShippedModelsByNameTest = CommandTest;

TEST_F(ShippedModelsByNameTest, ANameGivesTheModelEvenBesideAFolderOfThatName) {
  Ok("hedgerow synth --rows=50 --out=log.tsv\n"
     "hedgerow train models/fm.pbtxt --train=log.tsv --out=fm\n"
     "hedgerow train fm --train=log.tsv --out=named\n"
     "diff -r fm named");
}

TEST_F(ShippedModelsByNameTest, AFileWins) {
  Ok("cp models/lr.pbtxt fm");
  EXPECT_THAT(Ok("hedgerow check fm --expand").out, ::testing::HasSubstr("name: \"lr\""));
}

TEST_F(ShippedModelsByNameTest, AnUnknownNameAndTheHelpListThem) {
  ExpectRefusal("hedgerow check fn", {"'fn'", "deepfm, din", "wide_deep"});
  ExpectRefusal("hedgerow check ./fm", {"./fm", "No such file"});
  EXPECT_THAT(Ok("hedgerow train --help").out, ::testing::HasSubstr("deepfm din"));
}

}  // namespace
}  // namespace hedgerow::testing
