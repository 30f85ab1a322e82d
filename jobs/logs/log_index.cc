#include "jobs/logs/log_index.h"

#include <algorithm>

#include "framework/checkpoint/file_format.h"

namespace hedgerow {

LogIndex::LogIndex(const google::protobuf::RepeatedPtrField<proto::Log>& logs, bool with_partial) {
  for (const proto::Log& log : logs) Add(with_partial || !log.partial() ? log : proto::Log());
}

void LogIndex::Add(const proto::Log& log) {
  const auto position = static_cast<int>(logs_.size());
  logs_.push_back(log);
  if (!log.has_start() || (log.has_bytes() && log.bytes() <= 0)) return;
  by_start_.emplace(log.start(), position);
  start_lengths_.insert(log.has_bytes() ? std::min(log.bytes(), kLogStartBytes) : kLogStartBytes);
  for (const uint32_t mark : log.mark()) by_mark_.emplace(mark, position);
  if (log.has_grown_from()) by_parent_.emplace(log.grown_from(), position);
}

std::vector<int> LogIndex::StartingAs(const LogFile& file) const {
  const std::string_view start = file.start();
  std::vector<int> found;
  for (const int64_t length : start_lengths_) {
    if (length > std::ssize(start)) break;
    const auto [first, last] = by_start_.equal_range(checkpoint::Checksum(start.substr(0, length)));
    for (auto entry = first; entry != last; ++entry) found.push_back(entry->second);
  }
  return found;
}

std::optional<int> LogIndex::LongestPrefix(const LogFile& file, std::vector<int> candidates) const {
  std::erase_if(candidates, [&](int i) { return !at(i).has_bytes(); });
  std::ranges::stable_sort(candidates, {}, [&](int i) { return at(i).bytes(); });
  std::vector<int64_t> lengths;
  for (const int i : candidates) {
    if (at(i).has_checksum()) lengths.push_back(at(i).bytes());
  }
  const std::vector<Prefix> prefixes = file.Prefixes(lengths);
  const auto found = std::find_if(candidates.rbegin(), candidates.rend(), [&](int i) {
    const proto::Log& log = at(i);
    if (!log.has_checksum()) return file.FingerprintOfFirst(log.bytes()) == log.fingerprint();
    return std::ranges::contains(prefixes, PrefixIn(log));
  });
  return found != candidates.rend() ? std::optional(*found) : std::nullopt;
}

std::optional<int> LogIndex::MarkedIn(std::string_view text) const {
  if (by_mark_.empty()) return std::nullopt;
  std::vector<uint32_t> hashes = RunHashes(text);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  std::map<int, int> hits;
  for (const uint32_t hash : hashes) {
    const auto [first, last] = by_mark_.equal_range(hash);
    for (auto entry = first; entry != last; ++entry) {
      if (++hits[entry->second] * 2 >= kLogMarks) return entry->second;
    }
  }
  return std::nullopt;
}

LogMatch LogIndex::Find(const LogFile& file) const {
  using enum LogMatch::Kind;
  const std::vector<int> candidates = StartingAs(file);
  std::optional<uint64_t> stored;
  for (const int i : candidates) {
    if (!at(i).has_fingerprint()) continue;
    if (!stored) stored = file.StoredFingerprint();
    if (stored == at(i).fingerprint()) return {kSame, i};
  }
  const std::optional<int> prefix = LongestPrefix(file, candidates);
  const int64_t known = prefix ? at(*prefix).bytes() : 0;
  const std::string rest = prefix ? file.From(known) : file.start();
  if (prefix && rest.empty()) return {kSame, *prefix};
  if (const std::optional<int> marked = MarkedIn(rest)) return {kAltered, *marked};
  const auto by_start = [&](LogMatch::Kind kind, int log, int64_t shared) {
    const std::string_view text = std::string_view(file.start()).substr(0, shared);
    return LogMatch{kind, log, DistinctRunHashes(FromLine(text, 1)).empty()};
  };
  if (prefix && !by_parent_.empty()) {
    // The log has grown before, and this file lacks some of what it gained.
    const proto::Log& log = at(*prefix);
    const auto grown =
        by_parent_.find(log.has_checksum() ? log.checksum() : file.PrefixOf(known).checksum);
    if (grown != by_parent_.end()) return by_start(kAltered, grown->second, known);
  }
  for (const int i : candidates) {
    const bool goes_further = !at(i).has_bytes() || at(i).bytes() > known;
    // Logs that share only their title and header are unrelated.
    if (goes_further && file.StartsWithRows())
      return by_start(kAltered, i, std::max(known, kLogStartBytes));
  }
  return prefix ? by_start(kGrown, *prefix, known) : LogMatch();
}

}  // namespace hedgerow
