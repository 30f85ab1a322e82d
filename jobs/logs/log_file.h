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

// How many bytes proto::Log::start covers, and how many marks a log has. Saved models depend on
// both.
inline constexpr int64_t kLogStartBytes = 4096;
inline constexpr int kLogMarks = 8;

// The content that a log's entry stands for.
inline Prefix PrefixIn(const proto::Log& log) { return {log.bytes(), log.checksum()}; }

// Sorted hashes of the text's runs of lines. A run starts on each line, and has as many as make 64
// bytes. A log's marks are some of these.
std::vector<uint32_t> RunHashes(std::string_view text);
// The same, but empty if runs repeat, since another log may then have them by chance.
std::vector<uint32_t> DistinctRunHashes(std::string_view text);
// The text from line `first` on, counted from 0.
std::string_view FromLine(std::string_view text, int64_t first);
// The same, but at most `count` lines.
std::string_view LinesOf(std::string_view text, int64_t first, int64_t count);

// Reads the decompressed content of a regular file. It keeps only the start, so a call that needs
// more reads the file again.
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
  // The manifest's entry for a prefix of the content, which must cover at least `start()`.
  proto::Log Describe(const Prefix& prefix) const;

  // The prefixes of these rising lengths. If the content is shorter than one, the list ends with
  // all of it.
  std::vector<Prefix> Prefixes(std::span<const int64_t> lengths) const;
  Prefix PrefixOf(int64_t length) const { return Prefixes({&length, 1}).back(); }
  // About as many bytes as `start()` has, from that offset on.
  std::string From(int64_t offset) const;
  // The last bytes. It is empty for a long compressed file.
  std::string Last(int64_t bytes) const;
  // What Fingerprint gives for the file as it is stored.
  uint64_t StoredFingerprint() const { return Fingerprint(*file_system_, file_); }
  // What it would give for a file of the content's first `bytes`. Nothing if there are fewer.
  std::optional<uint64_t> FingerprintOfFirst(int64_t bytes) const;
  // The length of a shorter file with one of these fingerprints that this plain one has grown from,
  // by at most 20,000 lines.
  std::optional<int64_t> FindEarlierLength(std::span<const uint64_t> fingerprints) const;
  // Counts the lines, including a last one that has no line end.
  int64_t LinesIn(const Prefix& prefix, const std::string& encoding) const;
  // The offset of a last line that has no line end, if there is one. A compressed file is taken to
  // be finished.
  std::optional<int64_t> BeforeUnendedLine() const;

 private:
  FileSystem* file_system_;
  DataFile file_;
  std::string start_;
  bool is_short_ = false;
  bool is_compressed_ = false;
};

}  // namespace hedgerow
