#pragma once

#include "data/formats/frame.h"
#include "hedgerow/hedgerow.h"

namespace hedgerow::api {

// Spells the values of a user's columns, which must outlive it.
class ColumnTable final : public MemoryTable {
 public:
  // Refuses columns that make no table.
  explicit ColumnTable(const Columns& columns);

  const std::vector<std::string>& names() const override { return names_; }
  int64_t rows() const override { return rows_; }
  std::string_view Text(size_t column, int64_t row, std::string& scratch) const override;

 private:
  const Columns* columns_;
  std::vector<std::string> names_;
  int64_t rows_ = 0;
};

}  // namespace hedgerow::api
