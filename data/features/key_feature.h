#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/features/cell_key.h"
#include "data/features/column_reader.h"

namespace hedgerow {

// Keys, each with its value.
struct KeyList {
  std::vector<uint64_t> keys;
  std::vector<float> values;

  size_t size() const { return keys.size(); }
  [[gnu::always_inline]] void Add(uint64_t key, float value) {
    keys.push_back(key);
    values.push_back(value);
  }
  void Erase(size_t begin, size_t end);
};

// A TEXT or ID column, or a cross of some: one field of each example.
class KeyFeature {
 public:
  // The most keys that a cross gives one example.
  static constexpr size_t kMostCrossedKeys = 65536;

  // Adds the columns that it reads to `sources`. The schema has the parts of a cross.
  KeyFeature(const proto::DataSchema::Column& column, const proto::DataSchema& schema,
             ColumnIndex& sources, const Notations& notations);

  // Whether every example has exactly one key, of value 1.
  bool single() const { return single_; }
  bool valued() const { return valued_; }
  // Whether that key is just the CellKey of the reader's cell.
  bool plain() const { return single_ && kind_ == Kind::kText; }
  // Whether it is the BucketKey of the number in that cell.
  bool bucketed() const { return single_ && kind_ == Kind::kBucket; }
  KeyRule rule() const { return rule_; }
  uint64_t namespace_hash() const { return namespace_; }
  // All the columns that it reads.
  std::vector<int> sources() const;

  // The one key of a feature that is single.
  uint64_t Key(const Row& row) const;
  // NaN is a gap.
  uint64_t BucketKey(double number) const {
    return std::isnan(number) ? numbered_keys_.back()
                              : numbered_keys_[CountUpTo(std::span(boundaries_), number)];
  }
  void Append(const Row& row, KeyList& out) const;
  // Appends the keys of each field, and to `ends` the size of `out` after each.
  static void AppendAll(std::span<const KeyFeature> fields, const Row& row, KeyList& out,
                        std::vector<int64_t>& ends);

 private:
  enum class Kind : uint8_t { kText, kId, kBucket, kHour, kWeekday, kMonth, kCross };

  static Kind KindOf(const proto::DataSchema::Column& column);
  void AddParts(const proto::DataSchema::Column& column, const proto::DataSchema& schema,
                ColumnIndex& sources, const Notations& notations);
  const ColumnReader& reader() const { return readers_.front(); }
  // A short way to the key of a trimmed text of the usual kind. False for any other.
  bool HasPlainKey(std::string_view text, uint64_t& key) const;
  // A text must be trimmed.
  uint64_t KeyOf(const Row& row, const Value& value) const;
  uint64_t UnusualKeyOf(const Row& row, const Value& value) const;
  uint64_t KeyOfCross(const Row& row) const;
  std::optional<uint64_t> KeyIn(uint64_t namespace_hash, const Value& value) const;
  std::optional<int64_t> PartOfTime(const Row& row, const Value& value) const;
  bool AppendPlainItems(const Row& row, KeyList& out) const;
  float Scaled(float value) const;
  void AppendItem(const Row& row, Value item, float value, KeyList& out) const;
  void NumberKeys();
  void AppendOwn(const Row& row, KeyList& out) const;
  void AppendOthers(const Row& row, KeyList& out) const;
  void AppendCross(const Row& row, KeyList& out) const;
  void ApplyValueColumn(const Row& row, std::span<float> values) const;

  std::string name_;
  Kind kind_;
  KeyRule rule_;
  uint64_t namespace_;
  // Its own column, and then that of its values if it has one. A cross and "*" have none.
  std::vector<ColumnReader> readers_;
  std::vector<KeyFeature> parts_;
  std::vector<double> boundaries_;
  // The keys of the buckets or of a time's part, by their number. The last is that of a gap.
  std::vector<uint64_t> numbered_keys_;
  std::optional<double> value_scale_;
  bool list_;
  std::string separator_;
  std::string value_separator_;
  size_t max_length_;
  bool valued_;
  bool single_ = false;
  bool takes_plain_items_ = false;
};

}  // namespace hedgerow
