#pragma once

#include <string>
#include <string_view>

#include "framework/tensor/sparse_pattern.h"
#include "proto/manifest.pb.h"

// The pattern of a sparse parameter on disk: for each line, its number of entries and then the gap
// before each index, all as varints. At the densities of pruning, that is a byte an entry.
namespace hedgerow::checkpoint {

std::string EncodePattern(const SparsePattern& pattern);

// Refuses an entry whose sizes cannot be those of a pattern of that shape in `bytes` bytes.
void CheckPatternEntry(const proto::SavedParameter::Pattern& saved, const Shape& shape,
                       uint64_t bytes);

// `saved` has passed that check. Refuses bytes that are not exactly such a pattern.
SparsePattern DecodePattern(const proto::SavedParameter::Pattern& saved, const Shape& shape,
                            std::string_view bytes);

}  // namespace hedgerow::checkpoint
