#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "data/features/spelling.h"
#include "kernels/cpu/text_hash.h"
#include "proto/schema.pb.h"

namespace hedgerow {

using KeyRule = proto::DataSchema::KeyRule;

// The key of a category, as it is spelt. Python, R and spreadsheets write a boolean with capitals
// where JSON and Parquet have none, so those spellings are one category.
inline uint64_t CellKey(uint64_t namespace_hash, std::string_view text) {
  if (text == "True" || text == "TRUE") text = "true";
  if (text == "False" || text == "FALSE") text = "false";
  return cpu::TextKey(namespace_hash, text);
}

// The key of a trimmed text under a schema's rule. Nothing if it needs a Spelling and has none.
inline std::optional<uint64_t> CellKey(KeyRule rule, uint64_t namespace_hash,
                                       std::string_view text) {
  if (rule == proto::DataSchema::AS_WRITTEN || !MayBeRespelt(text))
    return CellKey(namespace_hash, text);
  std::string room;
  const std::optional<std::string_view> spelling = Spelling(text, room);
  return spelling ? std::optional(CellKey(namespace_hash, *spelling)) : std::nullopt;
}

}  // namespace hedgerow
