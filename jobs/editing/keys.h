#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "framework/checkpoint/attachment.h"
#include "proto/manifest.pb.h"

// The ways in which people name a key.
namespace hedgerow {

// Any 64-bit pattern in decimal, signed or unsigned. Refuses one that is written as a float.
uint64_t ParseKey(std::string_view text);

// The key that a reader makes of that text. For buckets, hours and weekdays it is their number.
uint64_t KeyOfCell(const proto::DataSchema& schema, std::string_view column, std::string_view text);

// The same for COLUMN:TEXT, where the text may be quoted as in CSV.
uint64_t KeyOfText(const proto::Manifest& manifest, std::string_view column_and_text);

// Takes the rows of those keys' ids out of the side tables that are not null, and returns how many
// each has lost.
std::vector<int64_t> EraseSideRows(const proto::DataSchema& schema,
                                   const std::vector<uint64_t>& keys, Attachments& side_tables);

}  // namespace hedgerow
