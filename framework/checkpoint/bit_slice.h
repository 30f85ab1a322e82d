#pragma once

#include <cstdint>
#include <span>

#include "framework/checkpoint/segment.h"

// A binary slice of state on disk: a bit for each value, from the lowest bit of the first byte.
namespace hedgerow::checkpoint {

inline int64_t BytesForBits(int64_t bits) { return (bits + 7) / 8; }

// Any value but 0 is written as 1.
void WriteBits(std::span<const float> values, SegmentWriter& writer);
void ReadBits(SegmentReader& reader, std::span<float> values);

}  // namespace hedgerow::checkpoint
