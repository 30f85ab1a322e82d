#include "jobs/setup/column_table.h"

#include <concepts>
#include <set>

#include "data/cells.h"
#include "data/features/schema_check.h"
#include "data/formats/float_text.h"
#include "data/formats/frame.h"
#include "framework/base/error.h"

namespace hedgerow::jobs {
namespace {

template <typename Value>
int64_t LengthOf(const std::vector<Value>& values) {
  return std::ssize(values);
}

int64_t LengthOf(const Categories& values) {
  for (const int32_t code : values.codes) {
    Require(code < std::ssize(values.names), "it has the code ", code, ", but only ",
            values.names.size(), " categories");
  }
  return std::ssize(values.codes);
}

template <std::integral Number>
std::string_view Spell(const std::vector<Number>& values, int64_t row, std::string& scratch) {
  scratch.clear();
  AppendTo(scratch, values[row]);
  return scratch;
}

template <std::floating_point Number>
std::string_view Spell(const std::vector<Number>& values, int64_t row, std::string& scratch) {
  scratch = FloatCell(values[row]);
  return scratch;
}

std::string_view Spell(const std::vector<std::string>& values, int64_t row,
                       std::string& /*scratch*/) {
  return values[row];
}

std::string_view Spell(const Categories& values, int64_t row, std::string& /*scratch*/) {
  const int32_t code = values.codes[row];
  return code < 0 ? std::string_view() : values.names[code];
}

class ColumnTable final : public Frame {
 public:
  explicit ColumnTable(const Columns& columns);

  const std::vector<std::string>& names() const override { return names_; }
  int64_t rows() const override { return rows_; }
  std::string_view Text(size_t column, int64_t row, std::string& scratch) const override {
    return std::visit([&](const auto& values) { return Spell(values, row, scratch); },
                      (*columns_)[column].values);
  }

 private:
  const Columns* columns_;
  std::vector<std::string> names_;
  int64_t rows_ = 0;
};

ColumnTable::ColumnTable(const Columns& columns) : columns_(&columns) {
  Require(!columns.empty() && columns.size() <= kMostColumns, "there are ", columns.size(),
          " columns, but must be from 1 to ", kMostColumns);
  std::set<std::string_view> seen;
  for (const Column& column : columns) {
    const std::string_view name = TrimCell(column.name);
    Require(seen.insert(name).second, "two columns are called ", Quoted{name});
    const int64_t rows = WithContext(StrCat("column ", Quoted{name}), [&] {
      RequireText(name);
      return std::visit([](const auto& values) { return LengthOf(values); }, column.values);
    });
    if (names_.empty()) rows_ = rows;
    names_.emplace_back(name);
    Require(rows == rows_, "column ", Quoted{name}, " has ", rows, " values, but ",
            Quoted{names_.front()}, " has ", rows_);
  }
  Require(rows_ > 0, "the columns hold no examples");
}

}  // namespace

DataFile FileOfColumns(const Columns& columns) {
  return FileOfFrame(std::make_shared<ColumnTable>(columns));
}

}  // namespace hedgerow::jobs
