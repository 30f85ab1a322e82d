#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "data/features/column_reader.h"

namespace hedgerow {

class LabelFeature {
 public:
  // With `one_negative`, a column that holds both -1 and 0 is refused.
  LabelFeature(const proto::DataSchema::Column& column, ColumnReader reader, bool may_be_missing,
               bool one_negative);

  // Nothing for a missing label, where that is allowed.
  std::optional<float> Read(const Row& row) const {
    const std::string_view text = reader_.Text(row);
    if (takes_bits_ && text.size() == 1 && (text[0] | 1) == '1' &&
        (!negative_seen_ || negative_seen_->Is('0') || text[0] == '1'))
      return text[0] - '0';
    return ReadAny(row, text);
  }

  // Whether Read would give a label, and not just for lack of a list of negative words.
  bool Knows(const Row& row) const {
    return words_.empty() ? Read(row).has_value() : ValueOfWord(reader_.Text(row)).has_value();
  }

 private:
  std::optional<float> ReadAny(const Row& row, std::string_view text) const;
  std::optional<float> ValueOfWord(std::string_view text) const;
  float ValueOfNumber(const Row& row, std::string_view text) const;
  std::string Expected() const;

  proto::DataSchema::Column column_;
  ColumnReader reader_;
  bool may_be_missing_;
  // The value of each word, by its exact spelling.
  std::unordered_map<std::string, float> words_;
  // Whether "0" and "1" stand for those numbers, which allows a shortcut.
  bool takes_bits_ = false;
  // '0' or '-'. Null if both may occur.
  std::shared_ptr<FirstSeen> negative_seen_;
};

}  // namespace hedgerow
