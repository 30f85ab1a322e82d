#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "data/features/packed_bytes.h"

namespace hedgerow {

// Some packed records of one file, and the notes that reading them gave.
struct CacheBlock {
  // BlockItems, each followed by its bytes.
  std::string bytes;
  uint64_t checksum = 0;
  bool has_notes = false;
  bool is_last = false;
  // The RecordReader's position once it had given them all.
  int64_t end_position = 0;
  // Of the bytes in a cache's file.
  int64_t offset = 0;
};

// What comes before the bytes of a record or a note.
struct BlockItem {
  bool is_note = false;
  // As in RecordReader. They are packed as steps from the item before, or from 0 in a new block.
  int64_t number = 0;
  int64_t position = 0;

  void PackAfter(const BlockItem& previous, std::string_view bytes, std::string& out) const {
    PackCount(bytes.size() * 2 + (is_note ? 1 : 0), out);
    PackCount(number - previous.number, out);
    PackCount(position - previous.position, out);
    out += bytes;
  }

  // Becomes the next item, and gives its bytes.
  std::string_view Advance(Unpacker& in) {
    const uint64_t size_and_kind = in.Count();
    is_note = size_and_kind % 2 == 1;
    number = static_cast<int64_t>(number + in.Count());
    position = static_cast<int64_t>(position + in.Count());
    return in.Bytes(size_and_kind / 2);
  }
};

// Makes the blocks of one file, each in three steps. Blocks that are under way at the same time
// have different slots, counted from 0.
class BlockSource {
 public:
  virtual ~BlockSource() = default;

  // In order. It sets `is_last`.
  virtual void Begin(size_t slot, CacheBlock& block) = 0;
  // The costly part: on any thread, beside calls for other blocks.
  virtual void Complete(size_t slot, CacheBlock& block) const = 0;
  // In order again, just before the block is read.
  virtual void Accept(const CacheBlock& /*block*/) {}
};

}  // namespace hedgerow
