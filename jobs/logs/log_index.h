#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "jobs/logs/log_file.h"

namespace hedgerow {

// How a file relates to the logs of an index.
struct LogMatch {
  enum class Kind : uint8_t {
    kNew,
    kSame,
    // It has all of the log, and then more.
    kGrown,
    // It has some of the log's rows, but not all of them as they were and at its start.
    kAltered,
  };

  Kind kind = Kind::kNew;
  // The log's position, unless the file is new.
  int log = 0;
  // All that they share is a start so short or so repetitive that another day could have it too.
  bool may_be_chance = false;
};

// Finds the logs that a file has rows of, whatever its name and its compression.
class LogIndex {
 public:
  LogIndex() = default;
  // Partial logs are found only if that is asked for.
  explicit LogIndex(const google::protobuf::RepeatedPtrField<proto::Log>& logs,
                    bool with_partial = false);

  // The log gets the next position.
  void Add(const proto::Log& log);
  // Replaces an entry with a fuller one of the same content.
  void Replace(int position, const proto::Log& log) { logs_[position] = log; }
  const proto::Log& at(int position) const { return logs_[position]; }

  // Reads on only in a file that starts as some log does, and only as far as that log goes.
  LogMatch Find(const LogFile& file) const;
  // The positions of all logs that the file may begin with, by its start alone.
  std::vector<int> StartingAs(const LogFile& file) const;

 private:
  // The longest of these logs that the file begins with.
  std::optional<int> LongestPrefix(const LogFile& file, std::vector<int> candidates) const;
  // A log that has at least half of its marks in the text.
  std::optional<int> MarkedIn(std::string_view text) const;

  std::vector<proto::Log> logs_;
  std::multimap<uint64_t, int> by_start_;
  // How many bytes each start covers.
  std::set<int64_t> start_lengths_;
  std::multimap<uint32_t, int> by_mark_;
  std::map<uint64_t, int> by_parent_;
};

}  // namespace hedgerow
