#include "framework/checkpoint/bit_slice.h"

#include <vector>

namespace hedgerow::checkpoint {

void WriteBits(std::span<const float> values, SegmentWriter& writer) {
  std::vector<uint8_t> bytes(BytesForBits(std::ssize(values)));
  for (size_t i = 0; i < values.size(); ++i) {
    bytes[i / 8] |= static_cast<uint8_t>((values[i] != 0 ? 1U : 0U) << i % 8);
  }
  writer.Write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

void ReadBits(SegmentReader& reader, std::span<float> values) {
  std::vector<uint8_t> bytes(BytesForBits(std::ssize(values)));
  reader.Read({reinterpret_cast<char*>(bytes.data()), bytes.size()});
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(bytes[i / 8] >> i % 8 & 1);
  }
}

}  // namespace hedgerow::checkpoint
