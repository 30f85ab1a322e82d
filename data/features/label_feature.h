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
    const Value value = reader_.One(row);
    const uint64_t bit = BitOf(value);
    if (takes_bits_ && bit <= 1 && (bit == 1 || !negative_seen_ || negative_seen_->Is('0')))
      return static_cast<float>(bit);
    return ReadAny(row, value);
  }

  // Whether Read would give a label, and not just for lack of a list of negative words.
  bool Knows(const Row& row) const {
    return words_.empty() ? Read(row).has_value() : ValueOfWord(reader_.One(row)).has_value();
  }

 private:
  // More than 1 unless it is the integer or the digit 0 or 1.
  static uint64_t BitOf(const Value& value) {
    if (value.is_whole()) return value.bits();
    return value.is_text() && value.text().size() == 1 ? value.text()[0] - '0' : 2;
  }

  std::optional<float> ReadAny(const Row& row, const Value& value) const;
  std::optional<float> ValueOfWord(const Value& value) const;
  void RequireOneNegative(const Row& row, bool is_minus_one) const;
  float ValueOfNumber(const Row& row, const Value& value) const;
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
