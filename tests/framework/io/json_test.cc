#include "framework/io/json.h"

#include <gtest/gtest.h>

#include <array>

namespace hedgerow::testing {
namespace {

TEST(JsonObject, KeepsTheOrderOfMembersAndTheDigitsOfNumbers) {
  JsonObject json;
  json.Add("z", UINT64_MAX).Add("f", 0.1F).Add("nan", NAN).Add("none", std::optional<int>());
  json.Add("list", std::vector{JsonObject().Add("ok", true), JsonObject()});
  EXPECT_EQ(json.Line(), R"({"z": 18446744073709551615, "f": 0.1, "nan": null, "none": null, )"
                         R"("list": [{"ok": true}, {}]})"
                         "\n");
}

TEST(JsonObject, NestsATensorByItsExtents) {
  const std::array<int, 4> numbers = {1, 2, 3, 4};
  const auto text = [&](const std::vector<int64_t>& extents) {
    return JsonObject().Add("x", JsonTensor<int>{extents, numbers.data()}).Text();
  };
  EXPECT_EQ(text({}), R"({"x": 1})");
  EXPECT_EQ(text({2, 1, 2}), R"({"x": [[[1, 2]], [[3, 4]]]})");
  EXPECT_EQ(text({2, 0}), R"({"x": [[], []]})");
}

TEST(JsonObject, EscapesNamesAndText) {
  EXPECT_EQ(JsonObject().Add("\"", "\\").Add("\n\x01", "ö\xff").Text(),
            "{\"\\\"\": \"\\\\\", \"\\n\\u0001\": \"ö\uFFFD\"}");
}

}  // namespace
}  // namespace hedgerow::testing
