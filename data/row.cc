#include "data/row.h"

#include <algorithm>
#include <utility>

#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {

std::string_view Cell::Spelt() const {
  if (!std::exchange(is_spelt_, true)) {
    const std::string text = value_.Spelt();
    spelling_.assign(text.begin(), text.end());
  }
  return {spelling_.data(), spelling_.size()};
}

void Cell::SpellItems() const {
  std::string text;
  std::vector<size_t> ends = {0};
  for (const Value& value : values_) {
    value.AppendTo(text);
    ends.push_back(text.size());
  }
  spelling_.assign(text.begin(), text.end());
  items_.clear();
  for (size_t i = 1; i < ends.size(); ++i) {
    items_.push_back({{spelling_.data() + ends[i - 1], ends[i] - ends[i - 1]}});
  }
  is_spelt_ = true;
}

Row::Row(const ColumnIndex& sources)
    : sources_(&sources),
      cells_(static_cast<size_t>(sources.size())),
      successors_(cells_.size() + 1) {}

void Row::Clear() {
  for (Cell& cell : cells_) cell.Clear();
  Reuse();
}

void Row::Reuse() {
  other_count_ = 0;
  text_count_ = 0;
  last_named_ = ColumnIndex::kNone;
  commas_may_be_decimal = commas_part_cells = false;
}

Cell& Row::Seek(std::string_view name) {
  if (last_named_ != ColumnIndex::kNone && cpu::SameText(sources_->name(last_named_), name))
    return (*this)[last_named_];
  if (const int source = sources_->Find(name); source != ColumnIndex::kNone) {
    Successor& next = successors_[last_named_ + 1];
    next.name = name;
    last_named_ = next.source = source;
    return (*this)[source];
  }
  if (other_count_ > 0 && others_[other_count_ - 1].name == name) {
    return others_[other_count_ - 1].cell;
  }
  if (other_count_ == others_.size()) others_.emplace_back();
  Other& other = others_[other_count_++];
  other.name = name;
  other.cell.Clear();
  return other.cell;
}

void Row::RequireShortCells() const {
  const auto check = [](std::string_view name, const Cell& cell) {
    size_t longest = 0;
    for (const Value& value : cell.typed()) {
      if (value.is_text()) longest = std::max(longest, value.text().size());
    }
    if (cell.typed().empty()) {
      longest = cell.text().size();
      for (const Cell::Item& item : cell.items()) longest = std::max(longest, item.text.size());
    }
    Require(longest <= limits::kDataCellBytes, "column ", Quoted{name}, " is a cell of ", longest,
            " bytes, past the limit of ", limits::kDataCellBytes);
  };
  for (int source = 0; source < sources_->size(); ++source)
    check(sources_->name(source), (*this)[source]);
  for (const Other& other : others()) check(other.name, other.cell);
}

std::string& Row::NewText() {
  if (text_count_ == texts_.size()) texts_.emplace_back();
  std::string& text = texts_[text_count_++];
  text.clear();
  return text;
}

}  // namespace hedgerow
