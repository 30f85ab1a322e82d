#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/content_meter.h"
#include "data/file_list.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

// The bytes that proto::Log::start covers. It and the marks are frozen: saved models hold them.
inline constexpr int64_t kLogStartBytes = 4096;
inline constexpr int kLogMarks = 8;

// The hash of each run of lines that a mark could stand for, sorted.
std::vector<uint32_t> RunHashes(std::string_view text);
// The same, but none where runs repeat, as other logs may then have them by chance.
std::vector<uint32_t> TellingRuns(std::string_view text);
// The text from line `first` on, counted from 0.
std::string_view FromLine(std::string_view text, int64_t first);

// A regular file, as its content once that is decompressed. What `start()` does not hold is read
// anew by each call.
class LogFile {
 public:
  // Reads the start.
  LogFile(FileSystem& file_system, DataFile file);

  const DataFile& file() const { return file_; }
  // Some dozens of lines, or all of a short file.
  const std::string& start() const { return start_; }
  bool is_short() const { return is_short_; }
  bool is_compressed() const { return is_compressed_; }
  // Whether the bytes of proto::Log::start reach past any title and header.
  bool StartsWithRows() const;
  // The entry for this much of the content, which is no less than `start()` unless it is all.
  proto::Log Describe(const Prefix& prefix) const;

  // The prefixes of these lengths, which rise. It ends with all of the content if that is shorter.
  std::vector<Prefix> Prefixes(std::span<const int64_t> lengths) const;
  Prefix PrefixOf(int64_t length) const { return Prefixes({&length, 1}).back(); }
  // As much as `start()` has, from that byte on.
  std::string From(int64_t offset) const;
  // The last bytes, or none of a long archive.
  std::string Last(int64_t bytes) const;
  // What Fingerprint gives for the file as it is stored.
  uint64_t StoredFingerprint() const { return Fingerprint(*file_system_, file_); }
  // And for a file of the first `bytes` of the content, if there are so many.
  std::optional<uint64_t> FingerprintOfFirst(int64_t bytes) const;
  // The length of a shorter file with one of these fingerprints that this plain one has grown from,
  // by at most 20,000 lines.
  std::optional<int64_t> FindEarlierLength(std::span<const uint64_t> fingerprints) const;
  // With a last one that has no end.
  int64_t LinesIn(const Prefix& prefix, const std::string& encoding) const;
  // The bytes before a last line that has no end. Nothing for a file that is compressed, and so
  // whole.
  std::optional<int64_t> BeforeUnendedLine() const;

 private:
  FileSystem* file_system_;
  DataFile file_;
  std::string start_;
  bool is_short_ = false;
  bool is_compressed_ = false;
};

}  // namespace hedgerow
