#pragma once

#include <cstdint>

#include "kernels/cpu/binary.h"

// Input past any of these is refused. docs/reference/data.md lists them for users.
namespace hedgerow::limits {

inline constexpr int64_t kProgramBytes = int64_t{16} << 20;
// Also the most variables, and the most inputs or outputs of one operator.
inline constexpr int64_t kOperators = 10000;
// Limits after layers, gradients and updates are expanded: on operators, and on all their inputs
// and outputs together.
inline constexpr int64_t kExpandedOperators = 100000;
inline constexpr int64_t kExpandedPorts = 400000;
// Of one operator, initializer, optimizer or hook.
inline constexpr int64_t kAttributes = 256;
inline constexpr int64_t kNameBytes = 256;
inline constexpr int kNesting = 32;
inline constexpr int kRank = cpu::kMaxRank;
inline constexpr int kLodLevels = 4;
// Positions within one tensor fit 32 bits. Tables have no such bound.
inline constexpr int64_t kTensorElements = INT32_MAX;
inline constexpr int64_t kTableWidth = 65536;
inline constexpr int64_t kTableShards = 4096;
// Of one saved parameter or table.
inline constexpr int kStateSlices = 64;
inline constexpr int64_t kManifestBytes = int64_t{256} << 20;
inline constexpr int64_t kDataLineBytes = int64_t{1} << 20;
inline constexpr int64_t kDataCellBytes = int64_t{256} << 10;
inline constexpr int64_t kFeedLineBytes = int64_t{64} << 20;
inline constexpr int64_t kBatchSize = int64_t{1} << 22;
inline constexpr int kThreads = 1024;
// Processes of one job.
inline constexpr int kRanks = 512;

}  // namespace hedgerow::limits
