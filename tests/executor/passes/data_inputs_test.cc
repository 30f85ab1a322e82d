#include "executor/passes/data_inputs.h"

#include <gtest/gtest.h>

#include "executor/program/program_io.h"
#include "framework/base/text.h"

namespace hedgerow::testing {
namespace {

TEST(DropOnes, DropsOnlyAProductOfRowsWithTheirOwnValues) {
  const auto keeps_product = [](int axis, const char* values) {
    Program program = ParseProgram(StrCat(R"(
        data { sparse: "ids" values: "own" group { name: "g" sparse: "more" values: "others" } }
        op { type: "lookup_sparse_table" input: ["table", "ids"] output: "rows" }
        op { type: "split" input: "rows" output: ["a", "b"] attr { name: "axis" i: )",
                                          axis, R"( } }
        op { type: "mul" input: ["a", ")",
                                          values, R"("] output: "scaled" })"),
                                   "p.pbtxt");
    DropOnes(std::nullopt, {}, program);
    return program.ops.back().type == "mul";
  };
  EXPECT_FALSE(keeps_product(1, "own"));
  EXPECT_TRUE(keeps_product(0, "own"));
  EXPECT_TRUE(keeps_product(1, "others"));
}

}  // namespace
}  // namespace hedgerow::testing
