#include "executor/data/schema.h"

#include "executor/data/criteo_columns.h"
#include "framework/error.h"

namespace hedgerow {

proto::DataSchema CriteoSchema() {
  using Column = proto::DataSchema::Column;
  proto::DataSchema schema;
  schema.set_format("criteo");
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

}  // namespace hedgerow
