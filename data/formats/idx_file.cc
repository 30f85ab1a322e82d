#include "data/formats/idx_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {
namespace {

constexpr size_t kMagicBytes = 4;
constexpr size_t kReadBytes = 65536;

template <typename T>
T LoadBigEndian(const char* in) {
  static_assert(std::endian::native == std::endian::little);
  std::array<char, sizeof(T)> bytes{};
  std::reverse_copy(in, in + sizeof(T), bytes.begin());
  return std::bit_cast<T>(bytes);
}

template <typename T>
void Decode(const char* in, int64_t count, float* out) {
  for (int64_t i = 0; i < count; ++i) {
    out[i] = static_cast<float>(LoadBigEndian<T>(in + i * sizeof(T)));
  }
}

constexpr auto kTypes = std::to_array<IdxType>({
    {kIdxUnsignedBytes, 1, "unsigned bytes", Decode<uint8_t>},
    {0x09, 1, "signed bytes", Decode<int8_t>},
    {0x0B, 2, "16-bit integers", Decode<int16_t>},
    {0x0C, 4, "32-bit integers", Decode<int32_t>},
    {0x0D, 4, "floats", Decode<float>},
    {0x0E, 8, "doubles", Decode<double>},
});

// Stops growing once past the limit, so that it cannot overflow.
int64_t RecordBytes(const IdxType& type, std::span<const int64_t> extents) {
  int64_t bytes = type.bytes;
  for (const int64_t extent : extents.subspan(1)) {
    bytes = std::min(bytes * extent, limits::kDataLineBytes + 1);
  }
  return bytes;
}

std::string Described(const IdxType& type, std::span<const int64_t> extents) {
  std::vector<std::string> parts;
  parts.reserve(extents.size());
  for (const int64_t extent : extents) parts.push_back(StrCat(extent));
  return StrCat(Join(parts, " x "), " ", type.name);
}

}  // namespace

const IdxType* FindIdxType(uint8_t code) {
  for (const IdxType& type : kTypes) {
    if (type.code == code) return &type;
  }
  return nullptr;
}

bool BeginsIdx(std::string_view start) {
  return start.size() >= kMagicBytes && start[0] == 0 && start[1] == 0 &&
         FindIdxType(start[2]) != nullptr && start[3] != 0;
}

IdxFile::IdxFile(std::unique_ptr<ReadableFile> file) : bytes_(std::move(file)) {
  const std::string_view magic = ReadHeaderBytes(kMagicBytes);
  Require(BeginsIdx(magic), name(), " is not an IDX file: it starts with ", Quoted{magic});
  type_ = FindIdxType(magic[2]);
  extents_.resize(static_cast<uint8_t>(magic[3]));
  for (int64_t& extent : extents_) {
    extent = LoadBigEndian<uint32_t>(ReadHeaderBytes(sizeof(uint32_t)).data());
  }
  record_bytes_ = RecordBytes(*type_, extents_);
  Require(record_bytes_ > 0 && record_bytes_ <= limits::kDataLineBytes, name(),
          ": the header says ", Described(*type_, extents_),
          ", but an example must have from 1 to ", limits::kDataLineBytes, " bytes");
}

std::string_view IdxFile::ReadHeaderBytes(size_t count) {
  while (unread_.size() < count) {
    Require(!ended(), name(), ": the file ends within its IDX header");
    Refill();
  }
  return Consume(count);
}

std::string_view IdxFile::Consume(size_t count) {
  const std::string_view taken = unread_.substr(0, count);
  unread_.remove_prefix(count);
  return taken;
}

std::optional<std::string_view> IdxFile::Take() {
  if (taken_ == records()) {
    Require(unread_.empty(), name(), ": the header says ", Described(*type_, extents_),
            ", but more bytes follow them");
    return std::nullopt;
  }
  if (std::ssize(unread_) < record_bytes_) {
    Require(!ended(), name(), ": the file is truncated: it holds ", taken_, " of the ", records(),
            " examples that its header promises");
    return std::nullopt;
  }
  ++taken_;
  return Consume(record_bytes_);
}

std::optional<std::string_view> IdxFile::ReadRecord() {
  std::optional<std::string_view> record = Take();
  for (; !record && !ended(); record = Take()) Refill();
  return record;
}

void IdxFile::Refill() {
  const size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  if (buffer_.size() < kept + kReadBytes) buffer_.resize(kept + kReadBytes);
  const int64_t added = bytes_.Read(std::span(buffer_).subspan(kept, kReadBytes));
  unread_ = {buffer_.data(), kept + added};
}

}  // namespace hedgerow
