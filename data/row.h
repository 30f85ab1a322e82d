#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/column_index.h"
#include "data/value.h"
#include "kernels/cpu/text_words.h"

namespace hedgerow {

// What one example has in one column: nothing, one value, or a list. A null is an empty text. A
// typed value is spelt only if someone asks for its text.
class Cell {
 public:
  struct Item {
    std::string_view text;
    float value = 1;
  };
  enum class Form : uint8_t { kAbsent, kText, kList };

  void Set(std::string_view text) {
    form_ = Form::kText;
    // In place, here and in Add: copying what was just written stalls the processor.
    std::construct_at(&value_, text);
    is_spelt_ = false;
  }
  void SetTyped(const Value& value) {
    form_ = Form::kText;
    value_ = value;
    is_spelt_ = false;
  }
  // Makes it a list, if it is not one yet.
  [[gnu::always_inline]] void BeginList() {
    if (form_ == Form::kList) return;
    SetTyped(Value());
    form_ = Form::kList;
    items_.clear();
    values_.clear();
  }
  // A list has items of only one of these two kinds.
  [[gnu::always_inline]] void Add(std::string_view text, float value = 1) {
    BeginList();
    Item& item = items_.emplace_back();
    item.text = text;
    item.value = value;
  }
  void AddTyped(const Value& item) {
    BeginList();
    values_.push_back(item);
  }
  void Clear() {
    form_ = Form::kAbsent;
    value_ = {};
    column = 0;
  }

  Form form() const { return form_; }
  // These two are empty unless the form is kText.
  const Value& value() const { return value_; }
  std::string_view text() const { return value_.is_text() ? value_.text() : Spelt(); }
  std::span<const Item> items() const {
    if (form_ != Form::kList) return {};
    if (!values_.empty() && !is_spelt_) SpellItems();
    return items_;
  }
  // What a typed source gave, unless that is one text: the items of a list, or a single value.
  std::span<const Value> typed() const {
    if (form_ == Form::kList) return values_;
    return {&value_, value_.is_text() ? 0U : 1U};
  }

  // For messages: its place in the line, from 1, or 0 if it has none.
  int32_t column = 0;

 private:
  std::string_view Spelt() const;
  void SpellItems() const;

  Form form_ = Form::kAbsent;
  mutable bool is_spelt_ = false;
  Value value_;
  mutable std::vector<Item> items_;
  std::vector<Value> values_;
  // Unlike a string's, its bytes stay where they are when the cell moves.
  mutable std::vector<char> spelling_;
};

// One example between its format and its features: cells by column, whatever the format. It views
// the record that it came from, and keeps its memory from one example to the next.
class Row {
 public:
  struct Other {
    std::string_view name;
    Cell cell;
  };

  // `sources` must outlive this object.
  explicit Row(const ColumnIndex& sources);

  void Clear();
  // The same, but it leaves the sources' cells, for a parser that fills the same ones each time.
  void Reuse();

  Cell& operator[](int source) { return cells_[static_cast<size_t>(source)]; }
  const Cell& operator[](int source) const { return cells_[static_cast<size_t>(source)]; }
  // The cell of the source with that name, or else one of `others`. Two such calls in a row with
  // the same name give the same cell. The name must last as long as the record, and the result
  // lasts until the next call.
  [[gnu::always_inline]] Cell& Named(std::string_view name) {
    const Successor& next = successors_[last_named_ + 1];
    if (next.source == ColumnIndex::kNone || !cpu::SameText(next.name, name)) return Seek(name);
    return (*this)[last_named_ = next.source];
  }

  // The cells that are no source's, in the record's order. A name may occur several times.
  std::span<const Other> others() const { return std::span(others_).first(other_count_); }

  // Refuses a text, or an item of a list, that is past the limit.
  void RequireShortCells() const;

  // An empty string for text that the record lacks, such as an unquoted cell. It lasts until Clear.
  std::string& NewText();

  // In this file a comma may stand for the decimal point.
  bool commas_may_be_decimal = false;
  // Only Split sets it.
  bool commas_part_cells = false;

 private:
  struct Successor {
    int source = ColumnIndex::kNone;
    std::string name;
  };

  Cell& Seek(std::string_view name);

  const ColumnIndex* sources_;
  std::vector<Cell> cells_;
  std::vector<Other> others_;
  size_t other_count_ = 0;
  std::deque<std::string> texts_;
  size_t text_count_ = 0;
  // Records mostly name their columns in one order: for each source, the one that followed it last.
  std::vector<Successor> successors_;
  int last_named_ = -1;
};

}  // namespace hedgerow
