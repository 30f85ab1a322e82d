#include "data/features/side_table.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/features/packed_bytes.h"
#include "data/features/value_key.h"
#include "framework/base/error.h"
#include "kernels/math/hash.h"

namespace hedgerow {
namespace {

enum class PackedType : uint8_t { kText, kFloat, kDouble, kTime };

[[noreturn]] void RefuseSideTable() {
  Refuse("the model's side table is damaged: it has a right checksum on wrong contents");
}

void PackCellStart(size_t column, PackedType type, size_t count, bool is_list, std::string& out) {
  PackCount(column * 8 + (is_list ? 4 : 0) + static_cast<size_t>(type), out);
  if (is_list) PackCount(count, out);
}

template <typename Real>
void PackReals(size_t column, std::span<const Real> numbers, bool is_list, std::string& out) {
  if (numbers.empty() || (!is_list && std::isnan(numbers.front()))) return;
  const PackedType type = std::same_as<Real, float> ? PackedType::kFloat : PackedType::kDouble;
  PackCellStart(column, type, numbers.size(), is_list, out);
  PackNumbers(numbers.data(), numbers.size(), out);
}

// False, and packs nothing, unless each value is a Real or a null.
template <typename Real>
bool PackIfReals(size_t column, const Cell& cell, std::string& out) {
  const auto is_real = [](const Value& value) {
    if (value.is_text()) return value.text().empty();
    return value.type() == (std::same_as<Real, float> ? Value::Type::kFloat : Value::Type::kDouble);
  };
  if (cell.typed().empty() || !std::ranges::all_of(cell.typed(), is_real)) return false;
  std::vector<Real> numbers;
  numbers.reserve(cell.typed().size());
  for (const Value& value : cell.typed())
    numbers.push_back(value.is_text() ? NAN : static_cast<Real>(value.real()));
  PackReals<Real>(column, numbers, cell.form() == Cell::Form::kList, out);
  return true;
}

template <typename Number>
Number UnpackNumber(Unpacker& in) {
  Number number = 0;
  in.Numbers(1, &number);
  return number;
}

Value UnpackValue(PackedType type, Unpacker& in) {
  if (type == PackedType::kFloat) return Value(UnpackNumber<float>(in));
  if (type == PackedType::kDouble) return Value(UnpackNumber<double>(in));
  if (type == PackedType::kText) return Value(in.Text());
  return Value::Time(UnpackNumber<int64_t>(in), 1, Value::Clock::kUtc);
}

}  // namespace

std::optional<uint64_t> KeyOfId(const Cell& id, uint64_t space, std::string_view column) {
  Value value = id.value();
  if (id.form() == Cell::Form::kList) {
    const std::span<const Cell::Item> items = id.items();
    Require(items.size() <= 1, "column ", Quoted{column}, " is a list of ", items.size(),
            ", but a join takes one id");
    value = items.empty() ? Value() : Value(items.front().text);
  }
  if (value.is_text() && TrimCell(value.text()).empty()) return std::nullopt;
  const std::optional<uint64_t> key = CellKey(proto::DataSchema::ONE_SPELLING, space, value);
  if (!key) Refuse("column ", Quoted{column}, " ", InexactComplaint(value.Spelt()));
  return key;
}

void PackedRow::Add(size_t column, const Cell& cell) {
  if (PackIfReals<float>(column, cell, bytes_) || PackIfReals<double>(column, cell, bytes_)) return;
  if (const std::string_view text = TrimCell(cell.text()); !text.empty()) {
    PackCellStart(column, PackedType::kText, 1, false, bytes_);
    PackText(text, bytes_);
  } else if (!cell.items().empty()) {
    PackCellStart(column, PackedType::kText, cell.items().size(), true, bytes_);
    for (const Cell::Item& item : cell.items()) PackText(item.text, bytes_);
  }
}

void PackedRow::Add(size_t column, std::span<const float> numbers, bool is_list) {
  PackReals(column, numbers, is_list, bytes_);
}

void PackedRow::Add(size_t column, std::span<const double> numbers, bool is_list) {
  PackReals(column, numbers, is_list, bytes_);
}

void PackedRow::AddTime(size_t column, int64_t seconds) {
  PackCellStart(column, PackedType::kTime, 1, false, bytes_);
  PackNumbers(&seconds, 1, bytes_);
}

void UnpackRow(std::string_view row, size_t columns, FunctionRef<Cell*(size_t column)> cell_of) {
  Unpacker in(row, &RefuseSideTable);
  while (!in.empty()) {
    const uint64_t start = in.Count();
    if (start / 8 >= columns) RefuseSideTable();
    const auto type = static_cast<PackedType>(start & 3);
    const bool is_list = (start & 4) != 0;
    Cell* cell = cell_of(start / 8);
    if (cell != nullptr) cell->Clear();
    for (uint64_t count = is_list ? in.Count() : 1; count > 0; --count) {
      const Value value = UnpackValue(type, in);
      if (cell != nullptr) is_list ? cell->AddTyped(value) : cell->SetTyped(value);
    }
  }
}

SideTable::SideTable(std::shared_ptr<const Attachment> bytes) : attachment_(std::move(bytes)) {
  Unpacker in(attachment_->bytes(), &RefuseSideTable);
  for (uint64_t count = in.Count(); count > 0; --count) columns_.emplace_back(in.Text());
  space_ = UnpackNumber<uint64_t>(in);
  buckets_ = in.Count();
  in.Expect(buckets_, sizeof(uint64_t));
  starts_ = in.Bytes((buckets_ + 1) * sizeof(uint64_t));
  records_ = in.rest();
}

std::optional<std::string_view> SideTable::Find(uint64_t key) const {
  if (buckets_ == 0) return std::nullopt;
  const char* start = starts_.data() + math::ScaleToRange(key, buckets_) * sizeof(uint64_t);
  const auto begin = checkpoint::ReadNumber<uint64_t>(start);
  const auto end = checkpoint::ReadNumber<uint64_t>(start + sizeof(uint64_t));
  if (begin > end || end > records_.size()) RefuseSideTable();
  Unpacker in(records_.substr(begin, end - begin), &RefuseSideTable);
  while (!in.empty()) {
    const auto found = UnpackNumber<uint64_t>(in);
    const std::string_view row = in.Text();
    if (found == key) return row;
  }
  return std::nullopt;
}

bool SideTable::IsApartFrom(const SideTable& other) const {
  for (Unpacker in(records_, &RefuseSideTable); !in.empty(); in.Text()) {
    if (other.Find(UnpackNumber<uint64_t>(in))) return false;
  }
  return buckets_ > 0 && other.buckets_ > 0 && space_ == other.space_;
}

SideTable SideTable::Without(const std::unordered_set<uint64_t>& keys) const {
  SideTableBuilder builder;
  for (Unpacker in(records_, &RefuseSideTable); !in.empty();) {
    const auto key = UnpackNumber<uint64_t>(in);
    const std::string_view row = in.Text();
    if (!keys.contains(key)) builder.Add(key, row, 0);
  }
  return builder.Finish(columns_, space_);
}

std::optional<int64_t> SideTableBuilder::Add(uint64_t key, std::string_view row, int64_t line) {
  const auto [entry, is_new] = places_.try_emplace(key, Place{rows_.size(), row.size(), line});
  if (is_new) rows_ += row;
  return is_new || RowAt(entry->second) == row ? std::nullopt : std::optional(entry->second.line);
}

SideTable SideTableBuilder::Finish(const std::vector<std::string>& columns, uint64_t space) const {
  std::vector<std::pair<uint64_t, Place>> rows(places_.begin(), places_.end());
  std::ranges::sort(rows, {}, [](const auto& row) { return row.first; });
  std::string bytes;
  PackCount(columns.size(), bytes);
  for (const std::string& name : columns) PackText(name, bytes);
  PackNumbers(&space, 1, bytes);
  const uint64_t buckets = rows.size();
  PackCount(buckets, bytes);

  // A row takes a start, a key, and mostly a size of at most two bytes.
  bytes.reserve(bytes.size() + (buckets + 1) * (2 * sizeof(uint64_t) + 4) + rows_.size());
  const size_t starts_at = bytes.size();
  bytes.resize(starts_at + (buckets + 1) * sizeof(uint64_t));
  const size_t records_at = bytes.size();
  auto row = rows.begin();
  for (uint64_t bucket = 0; bucket <= buckets; ++bucket) {
    const uint64_t start = bytes.size() - records_at;
    std::memcpy(&bytes[starts_at + bucket * sizeof(start)], &start, sizeof(start));
    for (; row != rows.end() && math::ScaleToRange(row->first, buckets) == bucket; ++row) {
      PackNumbers(&row->first, 1, bytes);
      PackText(RowAt(row->second), bytes);
    }
  }
  return SideTable(std::make_shared<Attachment>(std::move(bytes)));
}

}  // namespace hedgerow
