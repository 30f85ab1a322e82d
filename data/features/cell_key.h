#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/cpu/text_hash.h"

namespace hedgerow {

// The key of a category. Python, R and spreadsheets write a boolean with capitals where JSON and
// Parquet have none, so those spellings are one category.
inline uint64_t CellKey(uint64_t namespace_hash, std::string_view text) {
  if (text == "True" || text == "TRUE") text = "true";
  if (text == "False" || text == "FALSE") text = "false";
  return cpu::TextKey(namespace_hash, text);
}

}  // namespace hedgerow
