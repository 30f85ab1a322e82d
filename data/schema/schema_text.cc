#include "data/schema/schema_text.h"

#include <google/protobuf/text_format.h>

#include <map>
#include <set>

#include "data/schema/column_names.h"
#include "framework/base/error.h"
#include "framework/io/text_errors.h"

namespace hedgerow {
namespace {

std::string OneLine(const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseShortRepeatedPrimitives(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string line;
  printer.PrintToString(message, &line);
  return std::string(Trim(line));
}

enum class Reading : uint8_t { kNumber, kCategory, kBoth, kDate, kList, kCross, kNone };

std::optional<Reading> ReadingOf(const SchemaColumn& entry) {
  if (entry.role() == SchemaColumn::IGNORE) return Reading::kNone;
  if (!IsFeature(entry)) return std::nullopt;
  if (IsOfTime(entry)) return Reading::kDate;
  if (entry.role() == SchemaColumn::NUMBER || IsBucketed(entry)) return Reading::kNumber;
  if (entry.cross_size() > 0) return Reading::kCross;
  return entry.list() ? Reading::kList : Reading::kCategory;
}

std::string LabelText(const SchemaColumn& label) {
  std::string text = StrCat(Quoted{label.name()});
  if (label.kind() == SchemaColumn::VALUE) return text + ", a number";
  if (label.classes_size() > 0)
    return StrCat(text, ", with the classes ",
                  ListOf({label.classes().begin(), label.classes().end()}));
  if (label.positive().empty()) return text;
  return StrCat(text, ", where 1 is ", ListOf({label.positive().begin(), label.positive().end()}));
}

}  // namespace

proto::DataSchema ParseSchema(std::string_view text, const std::string& file) {
  proto::DataSchema schema;
  google::protobuf::TextFormat::ParseInfoTree locations;
  ParseText(text, file, schema, locations);
  const auto* field = proto::DataSchema::descriptor()->FindFieldByName("column");
  const EntryIndex entries(schema);
  for (int i = 0; i < schema.column_size(); ++i) {
    // With an earlier entry of its name, if there is one.
    proto::DataSchema part;
    const SchemaColumn& entry = schema.column(i);
    if (const SchemaColumn* first = entries.Find(entry.name()); first != &entry)
      *part.add_column() = *first;
    *part.add_column() = entry;
    WithContext(StrCat(file, ":", locations.GetLocation(field, i).line + 1),
                [&] { CheckSchema(part); });
  }
  WithContext(file, [&] { CheckSchema(schema); });
  return schema;
}

std::string EntryText(const SchemaColumn& entry) {
  SchemaColumn shown = entry;
  shown.set_role(entry.role());
  return StrCat("column { ", OneLine(shown), " }");
}

std::string SettingsText(proto::DataSchema schema) {
  schema.clear_column();
  std::string text;
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  const google::protobuf::Reflection& reflection = *proto::DataSchema::GetReflection();
  reflection.ListFields(schema, &fields);
  for (const auto* field : fields) {
    proto::DataSchema alone;
    reflection.SwapFields(&schema, &alone, {field});
    text += OneLine(alone) + "\n";
  }
  return text;
}

std::string SchemaText(const proto::DataSchema& schema) {
  std::string text = SettingsText(schema);
  for (const SchemaColumn& entry : schema.column()) text += EntryText(entry) + "\n";
  return text;
}

std::string SchemaSummary(const proto::DataSchema& schema) {
  std::vector<std::string> types;
  std::map<std::string, std::vector<std::string>> names;
  for (const SchemaColumn& entry : schema.column()) {
    if (!names.contains(TypeOf(entry))) types.push_back(TypeOf(entry));
    names[TypeOf(entry)].push_back(entry.name());
  }
  for (std::string& type : types) type += " " + ListOf(names[type]);
  for (const proto::DataSchema::Join& join : schema.join())
    types.push_back(StrCat("a side table by ", Quoted{join.key()}));
  return StrCat("Reads ", Quoted{schema.format()}, " data: ", Join(types, "; "));
}

std::string ColumnsText(const proto::DataSchema& schema) {
  std::vector<std::string> sources;
  std::map<std::string, std::set<Reading>> readings;
  std::string text = "Columns (--categorical, --dense and --ignore overrule a guess):";
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.role() == SchemaColumn::LABEL) text += "\n  label: " + LabelText(entry);
    const std::optional<Reading> reading = ReadingOf(entry);
    if (!reading) continue;
    if (!readings.contains(SourceOf(entry))) sources.push_back(SourceOf(entry));
    readings[SourceOf(entry)].insert(*reading);
  }
  std::map<Reading, std::vector<std::string>> columns;
  for (const std::string& source : sources) {
    const std::set<Reading>& own = readings[source];
    const bool both = own.contains(Reading::kNumber) && own.contains(Reading::kCategory);
    columns[both ? Reading::kBoth : *own.begin()].push_back(source);
  }
  constexpr const char* kTitles[] = {
      "numbers", "categories", "numbers and categories", "dates", "lists", "crosses", "left out"};
  for (const auto& [reading, names] : columns)
    text += StrCat("\n  ", kTitles[static_cast<int>(reading)], ": ", ListOf(names));
  return text;
}

std::string TypeOf(const SchemaColumn& entry) {
  if (entry.cross_size() > 0) return "cross";
  if (IsBucketed(entry)) return "buckets";
  if (IsDerived(entry)) return LowerCase(SchemaColumn::Transform_Name(entry.transform()));
  if (entry.role() == SchemaColumn::IGNORE) return "ignored";
  return entry.list() ? "list" : LowerCase(SchemaColumn::Role_Name(entry.role()));
}

}  // namespace hedgerow
