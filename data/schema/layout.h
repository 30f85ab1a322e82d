#pragma once

#include "data/schema/column_names.h"
#include "data/schema/request.h"
#include "data/schema/sample.h"

namespace hedgerow {

// What the data says of itself, before the user's choices.
struct DataLayout {
  // As DescribeFile gives it, but with the user's names for the columns of a file with no header,
  // and with the joins.
  proto::DataSchema described;
  // Empty if the format gives every column its meaning.
  Sample sample;
  ColumnNames names;
};

DataLayout FindLayout(const SchemaRequest& request);

// Whether the format alone says what all of a file's columns are.
bool HasFixedColumns(const proto::DataSchema& schema);

// Whether it reads a table whose columns mean what the user says.
bool IsPlainTable(const proto::DataSchema& schema);

// The sample's columns, if the schema does not list the file's.
std::vector<std::string> SampledNames(const proto::DataSchema& described, const Sample& sample);

// The columns that a schema knows of, and these others.
ColumnNames NamesIn(const proto::DataSchema& schema, const std::vector<std::string>& others);

// The user's entries, with their columns spelt as the data has them. Refuses a column that a file
// with a list of them lacks.
std::vector<proto::DataSchema::Column> GivenEntries(const SchemaRequest& request,
                                                    const proto::DataSchema& layout,
                                                    const ColumnNames& names);

}  // namespace hedgerow
