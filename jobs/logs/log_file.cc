#include "jobs/logs/log_file.h"

#include <algorithm>

#include "data/line_reader.h"
#include "data/source.h"
#include "framework/base/limits.h"
#include "framework/checkpoint/file_format.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

constexpr int64_t kLogPieceBytes = 65536;
// Logs of different days may share a title and a header of so many lines.
constexpr int64_t kHeadingLines = 21;

// A file's content, read from front to back.
class ContentReader {
 public:
  ContentReader(FileSystem& file_system, const DataFile& file)
      : bytes_(OpenDataFile(file_system, file, Access::kRead)), piece_(kLogPieceBytes, '\0') {}

  bool compressed() const { return bytes_.compressed(); }
  int64_t offset() const { return offset_; }

  // Gives `take` the content up to that byte, and says whether there was so much.
  bool ReadTo(int64_t end, FunctionRef<void(std::string_view)> take) {
    while (offset_ < end && !bytes_.ended()) {
      const int64_t count =
          bytes_.Read(std::span(piece_).first(std::min(end - offset_, kLogPieceBytes)));
      take({piece_.data(), static_cast<size_t>(count)});
      offset_ += count;
    }
    return offset_ >= end;
  }
  bool SkipTo(int64_t end) {
    return ReadTo(end, [](std::string_view /*bytes*/) {});
  }

  // Adds whole pieces until there are enough lines, and says whether the content has ended.
  bool ReadLines(std::string& text) {
    constexpr int64_t kLines = 64;
    do {
      if (!ReadTo(offset_ + kLogPieceBytes, [&](std::string_view bytes) { text += bytes; })) {
        return true;
      }
    } while (std::ranges::count(text, '\n') < kLines && std::ssize(text) < limits::kDataLineBytes);
    return false;
  }

 private:
  ByteStream bytes_;
  std::string piece_;
  int64_t offset_ = 0;
};

std::vector<uint32_t> MarksOf(std::string_view text) {
  constexpr int64_t kLines = 256;
  std::vector<uint32_t> hashes = DistinctRunHashes(LinesOf(text, kHeadingLines, kLines));
  hashes.resize(hashes.size() >= kLogMarks ? kLogMarks : 0);
  return hashes;
}

}  // namespace

std::string_view FromLine(std::string_view text, int64_t first) {
  for (; first > 0; --first) {
    const size_t end = text.find('\n');
    text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  }
  return text;
}

std::string_view LinesOf(std::string_view text, int64_t first, int64_t count) {
  text = FromLine(text, first);
  return text.substr(0, text.size() - FromLine(text, count).size());
}

std::vector<uint32_t> RunHashes(std::string_view text) {
  constexpr size_t kRunBytes = 64;
  std::vector<std::string_view> lines;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    lines.push_back(text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end));
    text.remove_prefix(end + 1);
  }
  std::vector<uint32_t> hashes;
  for (size_t first = 0; first < lines.size(); ++first) {
    uint64_t hash = 0;
    size_t bytes = 0;
    for (size_t i = first; i < lines.size() && bytes < kRunBytes; ++i) {
      hash = cpu::TextKey(hash, lines[i]);
      bytes += lines[i].size() + 1;
    }
    if (bytes >= kRunBytes) hashes.push_back(static_cast<uint32_t>(hash));
  }
  std::ranges::sort(hashes);
  return hashes;
}

std::vector<uint32_t> DistinctRunHashes(std::string_view text) {
  std::vector<uint32_t> hashes = RunHashes(text);
  const size_t runs = hashes.size();
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  if (hashes.size() * 100 < runs * 99) hashes.clear();
  return hashes;
}

LogFile::LogFile(FileSystem& file_system, DataFile file)
    : file_system_(&file_system), file_(std::move(file)) {
  ContentReader reader(file_system, file_);
  is_short_ = reader.ReadLines(start_);
  is_compressed_ = reader.compressed();
}

bool LogFile::StartsWithRows() const {
  return std::ranges::count(std::string_view(start_).substr(0, kLogStartBytes), '\n') >
         kHeadingLines;
}

proto::Log LogFile::Describe(const Prefix& prefix) const {
  const std::string_view text = std::string_view(start_).substr(0, prefix.bytes);
  proto::Log log;
  log.set_bytes(prefix.bytes);
  log.set_checksum(prefix.checksum);
  log.set_start(checkpoint::Checksum(text.substr(0, kLogStartBytes)));
  for (const uint32_t mark : MarksOf(text)) log.add_mark(mark);
  return log;
}

std::vector<Prefix> LogFile::Prefixes(std::span<const int64_t> lengths) const {
  std::optional<ContentReader> reader;
  checkpoint::RunningChecksum checksum;
  std::vector<Prefix> prefixes;
  for (const int64_t length : lengths) {
    if (is_short_ || length <= std::ssize(start_)) {
      const std::string_view text = std::string_view(start_).substr(0, length);
      prefixes.push_back({std::ssize(text), checkpoint::Checksum(text)});
    } else {
      if (!reader) reader.emplace(*file_system_, file_);
      reader->ReadTo(length, [&](std::string_view bytes) { checksum.Add(bytes); });
      prefixes.push_back({reader->offset(), checksum.value()});
    }
    if (prefixes.back().bytes < length) break;
  }
  return prefixes;
}

std::string LogFile::From(int64_t offset) const {
  if (is_short_) return start_.substr(std::min<size_t>(offset, start_.size()));
  std::string text;
  if (!is_compressed_) {
    const std::unique_ptr<ReadableFile> file = file_system_->Open(file_.path);
    text.resize(std::clamp<int64_t>(file->Size().value_or(0) - offset, 0, std::ssize(start_)));
    file->ReadAt(offset, text);
  } else if (ContentReader reader(*file_system_, file_); reader.SkipTo(offset)) {
    reader.ReadLines(text);
  }
  return text;
}

std::string LogFile::Last(int64_t bytes) const {
  if (is_compressed_ && !is_short_) return "";
  const int64_t size = is_short_ ? std::ssize(start_) : file_system_->Stat(file_.path).size;
  return From(std::max<int64_t>(size - bytes, 0));
}

std::optional<uint64_t> LogFile::FingerprintOfFirst(int64_t bytes) const {
  ContentReader reader(*file_system_, file_);
  // The content just before the reader's offset. Samples may overlap.
  std::string held;
  const uint64_t fingerprint = Fingerprint(bytes, [&](int64_t offset, std::span<char> out) {
    held.erase(0, held.size() - std::clamp<int64_t>(reader.offset() - offset, 0, std::ssize(held)));
    reader.SkipTo(offset);
    reader.ReadTo(offset + std::ssize(out), [&](std::string_view more) { held += more; });
    held.copy(out.data(), out.size());
  });
  return reader.offset() == bytes ? std::optional(fingerprint) : std::nullopt;
}

std::optional<int64_t> LogFile::FindEarlierLength(std::span<const uint64_t> fingerprints) const {
  constexpr int kMostLines = 20000;
  constexpr int64_t kMostBytes = int64_t{8} << 20;
  if (is_compressed_) return std::nullopt;
  const std::unique_ptr<ReadableFile> file = file_system_->Open(file_.path);
  const auto read_at = [&](int64_t offset, std::span<char> out) { file->ReadAt(offset, out); };
  const int64_t size = file->Size().value_or(0);
  std::string tail(std::min(size, kMostBytes), '\0');
  const int64_t offset = size - std::ssize(tail);
  read_at(offset, tail);
  size_t end = tail.size();
  for (int line = 0; line < kMostLines && end > 0; ++line) {
    end = tail.rfind('\n', end - 1);
    if (end == std::string::npos) break;
    const int64_t length = offset + static_cast<int64_t>(end) + 1;
    if (std::ranges::contains(fingerprints, Fingerprint(length, read_at))) return length;
  }
  return std::nullopt;
}

int64_t LogFile::LinesIn(const Prefix& prefix, const std::string& encoding) const {
  ContentMeter meter(prefix, /*all=*/true);
  LineReader lines(file_system_->Open(file_.path), encoding, limits::kDataLineBytes, &meter);
  while (ReadRecord(lines)) continue;
  return lines.number();
}

std::optional<int64_t> LogFile::BeforeUnendedLine() const {
  // A line of UTF-16 has bytes after its line feed, and a binary file has no lines.
  if (is_compressed_ || start_.contains('\0')) return std::nullopt;
  const std::unique_ptr<ReadableFile> file = file_system_->Open(file_.path);
  const int64_t size = file->Size().value_or(0);
  for (const int64_t most : {kLogStartBytes, int64_t{limits::kDataLineBytes}}) {
    std::string tail(std::min(size, most), '\0');
    file->ReadAt(size - std::ssize(tail), tail);
    const size_t end = tail.find_last_of("\r\n");
    if (end == std::string::npos) continue;
    if (end + 1 == tail.size()) break;
    return size - static_cast<int64_t>(tail.size() - end - 1);
  }
  return std::nullopt;
}

}  // namespace hedgerow
