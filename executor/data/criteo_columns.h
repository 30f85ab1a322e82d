#pragma once

// A line of a Criteo log holds a label, then the counts, then the ids.
namespace hedgerow::criteo {

inline constexpr int kCounts = 13;
inline constexpr int kIds = 26;
inline constexpr int kFeatures = kCounts + kIds;
inline constexpr int kColumns = 1 + kFeatures;

}  // namespace hedgerow::criteo
