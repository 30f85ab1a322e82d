#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

// The records of one batch, each followed by a line feed and all by cpu::kTextPadding bytes.
class RecordChunk {
 public:
  struct Record {
    int64_t begin;
    int64_t size;
    RecordTag tag;
  };

  void Add(std::string_view record, const RecordTag& tag) {
    const int64_t end = size_ + std::ssize(record) + 1;
    if (std::ssize(text_) < end + cpu::kTextPadding) text_.resize(end + cpu::kTextPadding);
    std::memcpy(text_.data() + size_, record.data(), record.size());
    text_[end - 1] = '\n';
    records_.push_back({size_, std::ssize(record), tag});
    size_ = end;
  }

  // `tag` is that of the first line.
  void AddRun(const LineRun& run, RecordTag tag) {
    const int64_t end = size_ + std::ssize(run.text);
    if (std::ssize(text_) < end + cpu::kTextPadding) text_.resize(end + cpu::kTextPadding);
    std::memcpy(text_.data() + size_, run.text.data(), run.text.size());
    size_t at = records_.size();
    records_.resize(at + run.ends.size());
    int64_t begin = 0;
    for (const int64_t line_end : run.ends) {
      records_[at++] = {size_ + begin, line_end - begin, tag};
      begin = line_end + 1;
      ++tag.number;
    }
    size_ = end;
  }

  // Keeps a record's parser until Clear. A parser of typed columns holds a batch of their values.
  void Keep(const std::shared_ptr<const RecordParser>& parser) {
    if (parsers_.empty() || parsers_.back() != parser) parsers_.push_back(parser);
  }

  // Keeps the memory.
  void Clear() {
    records_.clear();
    parsers_.clear();
    size_ = 0;
  }

  std::span<const Record> records() const { return records_; }
  // All records, with their line feeds.
  std::string_view text() const { return {text_.data(), static_cast<size_t>(size_)}; }
  std::string_view TextOf(const Record& record) const {
    return {text_.data() + record.begin, static_cast<size_t>(record.size)};
  }

  // Replaces the contents with this one record, and returns the padded copy.
  std::string_view Hold(std::string_view record) {
    Clear();
    Add(record, {});
    return TextOf(records_.front());
  }

  // As in Batch.
  std::optional<int64_t> day;

 private:
  std::vector<Record> records_;
  std::vector<std::shared_ptr<const RecordParser>> parsers_;
  std::vector<char> text_;
  int64_t size_ = 0;
};

}  // namespace hedgerow
