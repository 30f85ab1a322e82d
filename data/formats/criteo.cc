#include "data/formats/criteo.h"

#include <algorithm>

#include "data/cells.h"

namespace hedgerow {

proto::DataSchema CriteoSchema() {
  using Column = proto::DataSchema::Column;
  proto::DataSchema schema;
  schema.set_format(std::string(criteo::kFormat));
  const auto add = [&](const std::string& name, Column::Role role) {
    Column* column = schema.add_column();
    column->set_name(name);
    column->set_role(role);
    return column;
  };
  add("label", Column::LABEL);
  for (int i = 1; i <= criteo::kCounts; ++i) {
    add(StrCat("I", i), Column::NUMBER)->set_transform(Column::LOG);
  }
  for (int i = 1; i <= criteo::kIds; ++i) add(StrCat("C", i), Column::TEXT);
  return schema;
}

bool IsCriteoExample(const std::vector<std::string>& cells, char separator) {
  if (cells.size() != criteo::kColumns || !ParseTruth(cells[0])) return false;
  if (separator == '\t') return true;
  // Otherwise any table of 40 columns would pass.
  const auto is_count = [](const std::string& cell) {
    return cell.empty() || ParseWideNumber(cell);
  };
  const auto is_id = [](const std::string& cell) {
    return cell.size() == 8 && cell.find_first_not_of("0123456789abcdef") == cell.npos;
  };
  const auto ids = cells.begin() + 1 + criteo::kCounts;
  return std::all_of(cells.begin() + 1, ids, is_count) &&
         std::count_if(ids, cells.end(), is_id) >= criteo::kIds / 2;
}

bool IsCriteoHeader(const std::vector<std::string>& cells) {
  if (cells.size() != criteo::kColumns) return false;
  for (int i = 1; i <= criteo::kFeatures; ++i) {
    const bool is_count = i <= criteo::kCounts;
    if (!EqualIgnoringCase(cells[i],
                           is_count ? StrCat("I", i) : StrCat("C", i - criteo::kCounts))) {
      return false;
    }
  }
  return true;
}

}  // namespace hedgerow
