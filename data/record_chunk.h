#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/source.h"
#include "kernels/cpu/text_scan.h"

namespace hedgerow {

// What goes with the bytes of one example from reading to parsing.
struct RecordTag {
  // Whoever holds the record keeps its parser alive. The name outlives the tag.
  const RecordParser* parser;
  const std::string* file;
  int64_t number;

  // FILE:NUMBER
  std::string Place() const { return *file + ":" + std::to_string(number); }
};

// The records of one batch. Each is followed by a line feed and cpu::kTextPadding more bytes.
class RecordChunk {
 public:
  struct Record {
    std::string_view text;
    RecordTag tag;
  };

  void Add(std::string_view record, const RecordTag& tag) {
    records_.push_back({Copy(record), tag});
  }

  // `tag` is that of the first line.
  void AddRun(const LineRun& run, RecordTag tag) {
    if (run.owner) kept_.push_back(run.owner);
    const char* text = (run.owner ? run.text : Copy(run.text)).data();
    size_t at = records_.size();
    records_.resize(at + run.ends.size());
    int64_t begin = 0;
    for (const int64_t end : run.ends) {
      records_[at++] = {{text + begin, text + end}, tag};
      begin = end + 1;
      ++tag.number;
    }
  }

  // Keeps a record's parser until Clear. A parser of typed columns holds a batch of their values.
  void Keep(const std::shared_ptr<const RecordParser>& parser) {
    if (std::exchange(last_parser_, parser.get()) != parser.get()) kept_.push_back(parser);
  }

  // Keeps the memory.
  void Clear() {
    records_.clear();
    kept_.clear();
    last_parser_ = nullptr;
    used_ = 0;
  }

  std::span<const Record> records() const { return records_; }

  // Replaces the contents with this one record, and returns the padded copy.
  std::string_view Hold(std::string_view record) {
    Clear();
    Add(record, {});
    return records_.front().text;
  }

  // As in Batch.
  std::optional<int64_t> day;

 private:
  std::string_view Copy(std::string_view text) {
    const size_t needed = text.size() + 1 + cpu::kTextPadding;
    if (size_ < used_ + needed) {
      // Earlier records point into the old room.
      if (used_ > 0) kept_.emplace_back(std::shared_ptr<char[]>(std::move(room_)));
      size_ = 2 * size_ + needed;
      room_ = std::make_unique<char[]>(size_);
      used_ = 0;
    }
    char* copy = room_.get() + used_;
    copy[text.copy(copy, text.size())] = '\n';
    used_ += text.size() + 1;
    return {copy, text.size()};
  }

  std::vector<Record> records_;
  // Parsers, and the text of records that lie outside the room.
  std::vector<std::shared_ptr<const void>> kept_;
  const RecordParser* last_parser_ = nullptr;
  std::unique_ptr<char[]> room_;
  size_t size_ = 0;
  size_t used_ = 0;
};

}  // namespace hedgerow
