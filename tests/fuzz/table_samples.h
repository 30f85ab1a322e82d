#pragma once

// One small table, and schemas that between them use every feature.
namespace hedgerow::testing {

inline constexpr const char* kSampleCsv =
    "y,stars,w,at,x,v,user,item,tags,ids,shares\n"
    "yes,4.5,2,2024-02-29T23:59:58.5+01:00,-1e3,1|2,\"a,\"\"b\"\"\n\",7,p:0.5|q,1|2,0.5|2\n"
    "no,1,1,1709251200,,3|4,c,-9,,3,1\n"
    "yes,2,0.5,2024-03-05 01:02,0.25,5|6,,18446744073709551615,r,,\n";

// Each example has one key in each field, which is read on a path of its own.
inline constexpr const char* kPlainSchema = R"(
column { name: "y" role: LABEL positive: "yes" }
column { name: "x" role: NUMBER transform: SIGNED_LOG }
column { name: "user" }
column { name: "item" })";

inline constexpr const char* kRichSchema = R"(
negative_rate: 0.5
column { name: "y" role: LABEL positive: "yes" negative: "no" }
column { name: "liked" source: "stars" role: LABEL positive_from: 4 }
column { name: "w" role: WEIGHT }
column { name: "at" role: TIME }
column { name: "hour" source: "at" transform: HOUR }
column { name: "day" source: "at" transform: WEEKDAY group: "when" }
column { name: "x" role: NUMBER standardise: true mean: 2 std: 0.5 }
column { name: "v" role: NUMBER width: 2 transform: LOG }
column { name: "size" source: "x" boundaries: [-1, 0, 2.5] }
column { name: "user" namespace: "tags" }
column { name: "item" role: ID }
column { name: "tags" list: true value_separator: ":" max_length: 2 }
column { name: "ids" role: ID list: true value_source: "shares" }
column { name: "mix" cross: ["tags", "ids", "size"] })";

inline constexpr const char* kManyLabelsSchema = R"(
column { name: "y" role: LABEL kind: CLASS classes: ["no", "yes"] }
column { name: "stars" role: LABEL kind: VALUE }
column { name: "pair" cross: ["user", "item"] }
column { name: "rest" source: "*" list: true })";

}  // namespace hedgerow::testing
