#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/schema.pb.h"

// A Criteo log is delimited text whose schema is known: a label, then the counts, then the ids.
namespace hedgerow {

namespace criteo {

inline constexpr std::string_view kFormat = "criteo";
inline constexpr int kCounts = 13;
inline constexpr int kIds = 26;
inline constexpr int kFeatures = kCounts + kIds;
inline constexpr int kColumns = 1 + kFeatures;

}  // namespace criteo

// The columns label, I1 to I13 under the log transform, and C1 to C26.
proto::DataSchema CriteoSchema();

// Whether these cells are an example of a Criteo log. Between tabs, their number and the label
// tell.
bool IsCriteoExample(const std::vector<std::string>& cells, char separator);
// Whether they are its columns' names in order and in any case, but for the label's.
bool IsCriteoHeader(const std::vector<std::string>& cells);

}  // namespace hedgerow
