#include "tests/fuzz/table_samples.h"
#include "tests/fuzz/text_data.h"

namespace hedgerow::testing {
namespace {

constexpr const char* kSampleJsonl =
    R"({"y": "yes", "stars": 4.5, "w": 2, "at": "2024-02-29 23:59", "x": -1e3, "v": [1, 2],)"
    R"( "user": "a\n\u00e9\ud83d\ude00", "item": 7, "tags": ["p:0.5", null], "ids": [1], "shares": [2]})"
    "\n"
    R"({"y":"no","stars":1,"w":1,"at":1709251200,"x":NaN,"v":[3,4],"user":true,"item":-9})"
    "\n";

std::vector<TextSample> JsonlSamples() {
  return {
      {"jsonl", kSampleJsonl, kRichSchema},
      {"jsonl", kSampleJsonl, kManyLabelsSchema},
      {"jsonl",
       R"({"label": true, "user": {"id": 18446744073709551615, "a": {"b": []}}, "o": [{}, [1]]})"
       "\r\n\n"
       R"({"user": null, "label": false})"}};
}

[[maybe_unused]] const bool kJsonlAdded = AddFuzzTarget(TextFuzzTarget<JsonlSamples>("jsonl"));

}  // namespace
}  // namespace hedgerow::testing
