#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

// Frozen: saved models hold these keys, and draw their initial weights from these names.
namespace hedgerow::cpu {

// XXH3-64 of a namespace or of a variable's name.
inline uint64_t HashName(std::string_view name) { return XXH3_64bits(name.data(), name.size()); }

// The key of a text cell: XXH3-64 of its bytes, seeded with the HashName of its namespace.
inline uint64_t TextKey(uint64_t namespace_hash, std::string_view text) {
  return XXH3_64bits_withSeed(text.data(), text.size(), namespace_hash);
}

}  // namespace hedgerow::cpu
