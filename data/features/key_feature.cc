#include "data/features/key_feature.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/features/list_items.h"
#include "data/features/schema_check.h"
#include "data/features/timestamp.h"
#include "data/features/value_key.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"
#include "kernels/cpu/text_words.h"

namespace hedgerow {
namespace {

// The TextKey of the parts' keys, as 8 little-endian bytes each. Saved models depend on it.
uint64_t CrossKey(uint64_t namespace_hash, std::span<const uint64_t> keys) {
  return cpu::TextKey(namespace_hash,
                      {reinterpret_cast<const char*>(keys.data()), keys.size_bytes()});
}

// One large value would otherwise outweigh all other keys of its example.
float Tamed(double value) {
  constexpr double kLinearUpTo = 2;
  const double size = std::abs(value);
  return static_cast<float>(
      size <= kLinearUpTo ? value
                          : std::copysign(kLinearUpTo + std::log10(size / kLinearUpTo), value));
}

// Why a text or an id has no key.
std::string KeyComplaint(const Value& value) {
  const std::string text = value.Spelt();
  if (IsInexactId(value) || ParseWholeFloat(text)) return InexactComplaint(text);
  return StrCat("is ", Quoted{text}, " and not a whole number that fits 64 bits");
}

}  // namespace

void KeyList::Erase(size_t begin, size_t end) {
  const auto from = static_cast<ptrdiff_t>(begin);
  const auto to = static_cast<ptrdiff_t>(end);
  keys.erase(keys.begin() + from, keys.begin() + to);
  values.erase(values.begin() + from, values.begin() + to);
}

KeyFeature::KeyFeature(const proto::DataSchema::Column& column, const proto::DataSchema& schema,
                       ColumnIndex& sources, const Notations& notations)
    : name_(column.name()),
      kind_(KindOf(column)),
      rule_(schema.key_rule()),
      namespace_(cpu::HashName(column.has_namespace_() ? column.namespace_() : column.name())),
      boundaries_(column.boundaries().begin(), column.boundaries().end()),
      list_(column.list()),
      separator_(SeparatorOf(column)),
      value_separator_(column.value_separator()),
      max_length_(column.has_max_length() ? static_cast<size_t>(column.max_length()) : SIZE_MAX),
      valued_(column.valued() || column.has_value_separator() || column.has_value_source()) {
  if (kind_ == Kind::kCross) {
    AddParts(column, schema, sources, notations);
  } else if (SourceOf(column) != kOtherSources) {
    readers_.emplace_back(sources, SourceOf(column), true, notations, column.text_as_gap());
    if (column.has_value_source())
      readers_.emplace_back(sources, column.value_source(), true, notations);
    // An empty cell of ids has no key, as none is reserved for it.
    single_ = !list_ && !valued_ && kind_ != Kind::kId;
  }
  takes_plain_items_ =
      list_ && readers_.size() == 1 && value_separator_.empty() && !column.has_max_length();
  if (column.has_value_scale()) value_scale_ = column.value_scale();
  if (kind_ != Kind::kText && kind_ != Kind::kId && kind_ != Kind::kCross) NumberKeys();
}

void KeyFeature::NumberKeys() {
  constexpr size_t kLastHour = 23;
  for (size_t number = 0; number <= std::max(boundaries_.size(), kLastHour); ++number)
    numbered_keys_.push_back(cpu::TextKey(namespace_, std::to_string(number)));
  numbered_keys_.push_back(cpu::TextKey(namespace_, ""));
}

KeyFeature::Kind KeyFeature::KindOf(const proto::DataSchema::Column& column) {
  using Column = proto::DataSchema::Column;
  if (column.role() == Column::ID) return Kind::kId;
  if (column.cross_size() > 0) return Kind::kCross;
  if (column.has_quantiles() || column.boundaries_size() > 0) return Kind::kBucket;
  if (column.transform() == Column::HOUR) return Kind::kHour;
  if (column.transform() == Column::MONTH) return Kind::kMonth;
  return column.transform() == Column::WEEKDAY ? Kind::kWeekday : Kind::kText;
}

void KeyFeature::AddParts(const proto::DataSchema::Column& column, const proto::DataSchema& schema,
                          ColumnIndex& sources, const Notations& notations) {
  for (const std::string& name : column.cross()) {
    const auto entry = std::ranges::find_if(schema.column(), [&](const auto& other) {
      return other.name() == name && IsKeyColumn(other);
    });
    proto::DataSchema::Column part;
    part.set_name(name);
    if (entry != schema.column().end()) part = *entry;
    Require(part.cross().empty(), "the cross ", Quoted{name_}, " has the cross ", Quoted{name},
            " as a part; list that one's parts instead");
    Require(SourceOf(part) != kOtherSources || part.list(), "the cross ", Quoted{name_},
            " has the part '*', which is no column");
    parts_.emplace_back(part, schema, sources, notations);
  }
  single_ = std::ranges::all_of(parts_, &KeyFeature::single);
  valued_ = std::ranges::any_of(parts_, &KeyFeature::valued);
}

std::vector<int> KeyFeature::sources() const {
  std::vector<int> all;
  all.reserve(readers_.size());
  for (const ColumnReader& column : readers_) all.push_back(column.source());
  for (const KeyFeature& part : parts_) std::ranges::copy(part.sources(), std::back_inserter(all));
  return all;
}

uint64_t KeyFeature::Key(const Row& row) const {
  return kind_ != Kind::kCross ? KeyOf(row, reader().One(row)) : KeyOfCross(row);
}

uint64_t KeyFeature::KeyOfCross(const Row& row) const {
  std::array<uint64_t, kMostCrossed> keys{};
  for (size_t i = 0; i < parts_.size(); ++i) keys[i] = parts_[i].Key(row);
  return CrossKey(namespace_, std::span(keys).first(parts_.size()));
}

std::optional<uint64_t> KeyFeature::KeyIn(uint64_t namespace_hash, const Value& value) const {
  if (kind_ != Kind::kId) return CellKey(rule_, namespace_hash, value);
  return value.is_text() ? ParseId(value.text()) : IdOf(value);
}

[[gnu::always_inline]] inline bool KeyFeature::HasPlainKey(std::string_view text,
                                                           uint64_t& key) const {
  if (kind_ == Kind::kId) return cpu::ParseDigits(text, key);
  if (kind_ != Kind::kText || MayBeRespelt(text)) return false;
  key = CellKey(namespace_, text);
  return true;
}

[[gnu::always_inline]] inline uint64_t KeyFeature::KeyOf(const Row& row, const Value& value) const {
  if (kind_ == Kind::kBucket) return BucketKey(reader().NumberOrNan(row, value));
  if (uint64_t key = 0; value.is_text() && HasPlainKey(value.text(), key)) return key;
  return UnusualKeyOf(row, value);
}

uint64_t KeyFeature::UnusualKeyOf(const Row& row, const Value& value) const {
  if (kind_ == Kind::kText || kind_ == Kind::kId) {
    const std::optional<uint64_t> key = KeyIn(namespace_, value);
    if (!key) reader().Refuse(row, KeyComplaint(value));
    return *key;
  }
  const std::optional<int64_t> part = PartOfTime(row, value);
  return part ? numbered_keys_[*part] : numbered_keys_.back();
}

std::optional<int64_t> KeyFeature::PartOfTime(const Row& row, const Value& value) const {
  const std::optional<int64_t> seconds = reader().Time(row, value, kind_ == Kind::kHour);
  if (!seconds) return std::nullopt;
  const int64_t day = DayOf(*seconds);
  if (kind_ == Kind::kHour) return (*seconds - day * kSecondsInADay) / 3600;
  if (kind_ == Kind::kMonth) return MonthOf(day);
  // Day 0 was a Thursday.
  return (day % 7 + 10) % 7 + 1;
}

void KeyFeature::AppendAll(std::span<const KeyFeature> fields, const Row& row, KeyList& out,
                           std::vector<int64_t>& ends) {
  for (const KeyFeature& field : fields) {
    if (!field.AppendPlainItems(row, out)) field.Append(row, out);
    ends.push_back(static_cast<int64_t>(out.size()));
  }
}

// A short way for the lists of slot formats. False, with `out` as it was, for anything unusual.
[[gnu::always_inline]] inline bool KeyFeature::AppendPlainItems(const Row& row,
                                                                KeyList& out) const {
  if (!takes_plain_items_) return false;
  const Cell& cell = reader().CellIn(row);
  if (cell.form() == Cell::Form::kText || !cell.typed().empty()) return false;
  const size_t begin = out.size();
  for (const Cell::Item& item : cell.items()) {
    uint64_t key = 0;
    if (const std::string_view text = TrimCell(item.text);
        text.empty() || !HasPlainKey(text, key)) {
      out.Erase(begin, out.size());
      return false;
    }
    out.Add(key, valued_ ? Scaled(item.value) : 1);
  }
  return true;
}

inline float KeyFeature::Scaled(float value) const {
  if (!value_scale_ || (value == 1 && *value_scale_ == 1)) return value;
  return Tamed(value / *value_scale_);
}

void KeyFeature::Append(const Row& row, KeyList& out) const {
  if (single_) return out.Add(Key(row), 1);
  if (kind_ == Kind::kCross) return AppendCross(row, out);
  const size_t begin = out.size();
  readers_.empty() ? AppendOthers(row, out) : AppendOwn(row, out);
  if (out.size() - begin > max_length_) out.Erase(begin, out.size() - max_length_);
  if (!valued_) return;
  for (float& value : std::span(out.values).subspan(begin)) value = Scaled(value);
}

void KeyFeature::AppendOwn(const Row& row, KeyList& out) const {
  const size_t begin = out.size();
  const Cell& cell = reader().CellIn(row);
  if (list_) {
    ForEachValue(cell, separator_,
                 [&](const Value& item, float value) { AppendItem(row, item, value, out); });
  } else {
    const bool has_value = cell.typed().empty() && !cell.items().empty();
    AppendItem(row, reader().One(row), has_value ? cell.items()[0].value : 1, out);
  }
  if (readers_.size() > 1) ApplyValueColumn(row, std::span(out.values).subspan(begin));
}

void KeyFeature::AppendItem(const Row& row, Value item, float value, KeyList& out) const {
  const std::string_view text = item.is_text() ? item.text() : "";
  const size_t mark = value_separator_.empty() ? text.npos : text.rfind(value_separator_);
  if (mark != text.npos) {
    const std::optional<float> own =
        ParseNumber(TrimCell(text.substr(mark + value_separator_.size())));
    if (!own) reader().Refuse(row, item, "a key and a finite number");
    item = Value(TrimCell(text.substr(0, mark)));
    value = *own;
  }
  const bool is_no_key =
      kind_ == Kind::kId ? item.is_text() && IsMissing(item.text()) : list_ && item.is_null();
  if (!is_no_key) out.Add(KeyOf(row, item), valued_ ? value : 1);
}

// A missing value is 0.
void KeyFeature::ApplyValueColumn(const Row& row, std::span<float> values) const {
  const ColumnReader& column = readers_.back();
  size_t count = 0;
  std::ranges::fill(values, 0);
  ForEachValue(column.CellIn(row), separator_, [&](const Value& item, float) {
    const auto value = static_cast<float>(column.Number(row, item).value_or(0));
    if (count < values.size()) values[count] = value;
    ++count;
  });
  if (list_ ? count != values.size() : count > 1) {
    column.Refuse(row, StrCat("has ", count, " values, but ", Quoted{name_}, " has ", values.size(),
                              " keys"));
  }
}

// Each in the namespace of its own column.
void KeyFeature::AppendOthers(const Row& row, KeyList& out) const {
  for (const Row::Other& other : row.others()) {
    const uint64_t namespace_hash = cpu::HashName(other.name);
    ForEachValue(other.cell, separator_, [&](const Value& item, float value) {
      if (item.is_null()) return;
      const std::optional<uint64_t> key = KeyIn(namespace_hash, item);
      if (!key) Refuse("column ", Quoted{other.name}, " ", KeyComplaint(item));
      out.Add(*key, valued_ ? value : 1);
    });
  }
}

// The parts' keys are put at the end of the list, and removed once they are combined.
void KeyFeature::AppendCross(const Row& row, KeyList& out) const {
  std::array<size_t, kMostCrossed + 1> starts = {out.size()};
  size_t combinations = 1;
  for (size_t i = 0; i < parts_.size(); ++i) {
    parts_[i].Append(row, out);
    starts[i + 1] = out.size();
    combinations = std::min(combinations * (starts[i + 1] - starts[i]), kMostCrossedKeys + 1);
  }
  Require(combinations <= kMostCrossedKeys, "the cross ", Quoted{name_},
          " has more than the limit of ", kMostCrossedKeys, " keys in one example");
  std::array<uint64_t, kMostCrossed> keys{};
  for (size_t combination = 0; combination < combinations; ++combination) {
    float value = 1;
    for (size_t i = parts_.size(), rest = combination; i-- > 0; rest /= starts[i + 1] - starts[i]) {
      const size_t chosen = starts[i] + rest % (starts[i + 1] - starts[i]);
      keys[i] = out.keys[chosen];
      value *= out.values[chosen];
    }
    Require(std::isfinite(value), "the values of the cross ", Quoted{name_}, " overflow");
    out.Add(CrossKey(namespace_, std::span(keys).first(parts_.size())), value);
  }
  out.Erase(starts[0], starts[parts_.size()]);
}

}  // namespace hedgerow
