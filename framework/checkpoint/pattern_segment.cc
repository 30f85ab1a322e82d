#include "framework/checkpoint/pattern_segment.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>

#include "framework/base/error.h"
#include "framework/tensor/sparse_format_proto.h"

namespace hedgerow::checkpoint {
namespace {

constexpr uint64_t kVarintBytes = 5;

void AppendVarint(int32_t number, std::string& out) {
  std::array<uint8_t, kVarintBytes> bytes{};
  out.append(bytes.data(), google::protobuf::io::CodedOutputStream::WriteVarint32ToArray(
                               static_cast<uint32_t>(number), bytes.data()));
}

// Gives `base` plus the next number. Protobuf's reader would stop at 2 GiB.
int32_t TakeVarint(std::string_view& bytes, int64_t base) {
  int64_t number = 0;
  for (uint64_t i = 0; i < std::min<uint64_t>(kVarintBytes, bytes.size()); ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    number |= int64_t{byte & 0x7f} << (7 * i);
    if (byte >= 0x80) continue;
    Require(base + number <= INT32_MAX, "its pattern holds ", base + number, ", past the limit of ",
            INT32_MAX);
    bytes.remove_prefix(i + 1);
    return static_cast<int32_t>(base + number);
  }
  Refuse("its pattern has a number that is missing or does not end");
}

}  // namespace

std::string EncodePattern(const SparsePattern& pattern) {
  const std::vector<int32_t>& offsets = pattern.offsets();
  std::string bytes;
  for (int64_t line = 0; line < pattern.lines(); ++line) {
    AppendVarint(offsets[line + 1] - offsets[line], bytes);
    int32_t next = 0;
    for (int32_t entry = offsets[line]; entry < offsets[line + 1]; ++entry) {
      AppendVarint(pattern.indices()[entry] - next, bytes);
      next = pattern.indices()[entry] + 1;
    }
  }
  return bytes;
}

void CheckPatternEntry(const proto::SavedParameter::Pattern& saved, const Shape& shape,
                       uint64_t bytes) {
  RequireSparseShape(shape);
  Require(saved.entries() <= static_cast<uint64_t>(shape.elements()), "it has ", saved.entries(),
          " entries among ", shape.elements(), " elements");
  const uint64_t numbers = saved.entries() + LineCount(FromProto(saved.format()), shape);
  Require(bytes >= numbers && bytes <= numbers * kVarintBytes, "a segment of ", bytes,
          " bytes cannot hold a pattern of ", numbers, " numbers");
}

SparsePattern DecodePattern(const proto::SavedParameter::Pattern& saved, const Shape& shape,
                            std::string_view bytes) {
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> indices;
  for (int64_t line = 0; line < LineCount(FromProto(saved.format()), shape); ++line) {
    offsets.push_back(TakeVarint(bytes, offsets.back()));
    for (int64_t next = 0; std::ssize(indices) < offsets.back();
         next = int64_t{indices.back()} + 1) {
      indices.push_back(TakeVarint(bytes, next));
    }
  }
  Require(bytes.empty(), "its pattern is followed by ", bytes.size(), " more bytes");
  Require(indices.size() == saved.entries(), "its pattern has ", indices.size(),
          " entries, but it has ", saved.entries(), " values");
  return {FromProto(saved.format()), shape, std::move(offsets), std::move(indices)};
}

}  // namespace hedgerow::checkpoint
