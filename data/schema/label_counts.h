#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/schema/sample.h"

namespace hedgerow {

// The words that a label column holds, and how often. Words that are the SameLabel count as one.
class LabelCounts {
 public:
  struct Word {
    std::string text;
    int64_t count = 0;
  };

  // Starts from the sample. The arguments must outlive this object.
  LabelCounts(const SchemaRequest& request, const proto::DataSchema& schema, const Sample& sample,
              std::string source);

  // Reads the files until `enough` is true, or to their end. It asks at the start and at each new
  // word. A pipe cannot be read ahead, so its counts stay those of the sample.
  void ReadUntil(FunctionRef<bool()> enough);
  void ReadAll() {
    ReadUntil([] { return false; });
  }

  // In order of appearance. There is a limit to their number.
  const std::vector<Word>& words() const { return words_; }
  std::vector<std::string> SortedTexts() const;
  int64_t CountIf(FunctionRef<bool(const std::string& text)> such) const;
  int64_t total() const { return total_; }
  // Every example has been counted.
  bool whole() const { return whole_ && !overflowed_; }
  // Equal labels stand together, so that the start of the data says nothing about its rest.
  bool sorted() const { return changes_ < std::ssize(words_); }
  // Whether so few examples are likely to be mistakes.
  bool IsStray(int64_t count) const { return count <= 1 || 100 * count <= total_; }

 private:
  // Says whether the word is new.
  bool Add(std::string_view text);

  const SchemaRequest* request_;
  const proto::DataSchema* schema_;
  std::string source_;
  std::vector<Word> words_;
  std::map<std::string, size_t, std::less<>> spellings_;
  int64_t total_ = 0;
  int64_t changes_ = 0;
  size_t last_ = 0;
  bool whole_;
  bool overflowed_ = false;
  char decimal_;
};

}  // namespace hedgerow
