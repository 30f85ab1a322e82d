#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/read_options.h"
#include "proto/schema.pb.h"

namespace hedgerow {

// How a column writes its numbers or times.
struct Notation {
  // What becomes of a number that fits only the mark other than `decimal`.
  enum class OtherMark : uint8_t {
    kRefused,
    // The column has yet to show its mark. It is read, unless another cell has had `decimal`.
    kReadIfAlone,
    // Models with the key rule AS_WRITTEN were trained so.
    kRead,
  };

  // If it is not set, it is a point, but 1,250 is refused.
  std::optional<char> decimal = std::nullopt;
  OtherMark other_mark = OtherMark::kRefused;
  // A comma holds even in rows that lack Row::commas_may_be_decimal, as such rows have shown it.
  bool in_any_format = false;
  // Several if the cells do not tell them apart. None leaves each cell to ParseTimestamp.
  std::vector<std::string> time_formats = {};
};

// The notation of each column of some data.
struct Notations {
  // What the flags say, and otherwise what training saw. ScanNotations also asks the data.
  Notations(const proto::DataSchema& schema, const FileOptions& options);

  const Notation& Of(const std::string& source) const;

  std::map<std::string, Notation> by_source;
  // For the columns that are not listed.
  Notation usual;
  // All rows are of one data set, unlike a server's, so that they must agree with each other.
  bool rows_agree = false;
};

// The first of two ways to write something that any thread has met in a column.
class FirstSeen {
 public:
  bool Is(char way) const { return way_.load(std::memory_order_relaxed) == way; }
  // False if another way came first.
  bool Agrees(char way) {
    char none = 0;
    return Is(way) || way_.compare_exchange_strong(none, way) || none == way;
  }

 private:
  std::atomic<char> way_ = 0;
};

}  // namespace hedgerow
