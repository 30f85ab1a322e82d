#pragma once

#include <string>
#include <string_view>

#include "data/schema/entries.h"

// A schema in protobuf's text format.
namespace hedgerow {

// Refuses wrong text with its file and line.
proto::DataSchema ParseSchema(std::string_view text, const std::string& file);

// `column { ... }` on one line.
std::string EntryText(const SchemaColumn& entry);
// The lines for all fields but the entries.
std::string SettingsText(proto::DataSchema schema);
std::string SchemaText(const proto::DataSchema& schema);

// One line with the format and, for each type, the columns.
std::string SchemaSummary(const proto::DataSchema& schema);

// A few lines on how each column of the file is read.
std::string ColumnsText(const proto::DataSchema& schema);

// "label", "number", "text", "id", "list", "time" and so on.
std::string TypeOf(const SchemaColumn& entry);

}  // namespace hedgerow
