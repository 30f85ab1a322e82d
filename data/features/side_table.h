#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "data/row.h"
#include "framework/checkpoint/attachment.h"
#include "kernels/cpu/function_ref.h"

// A table whose rows are found by an id. It is used as the bytes that a model saves, so opening one
// takes no time. docs/reference/model-format.md gives those bytes.
namespace hedgerow {

// The same for all spellings of one value. Nothing for an empty id. Refuses a list of several, and
// a float that is too large to be exact; `column` is for those messages.
std::optional<uint64_t> KeyOfId(const Cell& id, uint64_t space, std::string_view column);

// The cells of one row, as bytes. Add them by rising column, so that equal rows have equal bytes.
// Empty cells take no room.
class PackedRow {
 public:
  void Clear() { bytes_.clear(); }
  // Keeps typed floats as they are, and all else as text.
  void Add(size_t column, const Cell& cell);
  // These three are for a cell that has been parsed. NaN is a missing number.
  void Add(size_t column, std::span<const float> numbers, bool is_list);
  void Add(size_t column, std::span<const double> numbers, bool is_list);
  void AddTime(size_t column, int64_t seconds);

  std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Fills the cell that `cell_of` gives for each column, unless that is null. The cells view `row`.
// Refuses bytes that no PackedRow of that many columns has.
void UnpackRow(std::string_view row, size_t columns, FunctionRef<Cell*(size_t column)> cell_of);

class SideTable {
 public:
  // Checks only the start of the bytes. Find checks what it reads.
  explicit SideTable(std::shared_ptr<const Attachment> bytes);

  const std::shared_ptr<const Attachment>& attachment() const { return attachment_; }
  // Without the id's.
  const std::vector<std::string>& columns() const { return columns_; }
  // The hash of its ids' namespace. It is that of the model's keys, so that `erase` finds both.
  uint64_t space() const { return space_; }
  // The bytes of the PackedRow.
  std::optional<std::string_view> Find(uint64_t key) const;
  // Whether both have rows, and no id is in both.
  bool IsApartFrom(const SideTable& other) const;
  SideTable Without(const std::unordered_set<uint64_t>& keys) const;

 private:
  std::shared_ptr<const Attachment> attachment_;
  std::vector<std::string> columns_;
  uint64_t space_ = 0;
  uint64_t buckets_ = 0;
  std::string_view starts_;
  std::string_view records_;
};

class SideTableBuilder {
 public:
  // Keeps the first row of each key. If that differs from this one, it returns that row's `line`.
  std::optional<int64_t> Add(uint64_t key, std::string_view row, int64_t line);
  bool empty() const { return places_.empty(); }
  // The bytes do not depend on the order in which the rows were added.
  SideTable Finish(const std::vector<std::string>& columns, uint64_t space) const;

 private:
  struct Place {
    size_t begin;
    size_t size;
    int64_t line;
  };

  std::string_view RowAt(const Place& place) const {
    return std::string_view(rows_).substr(place.begin, place.size);
  }

  std::string rows_;
  std::unordered_map<uint64_t, Place> places_;
};

}  // namespace hedgerow
