#include <algorithm>

#include "executor/data/cells.h"
#include "executor/data/schema/column_flags.h"
#include "executor/data/schema/labels.h"
#include "framework/error.h"

namespace hedgerow {
namespace {

bool IsUsualLabelName(const std::string& name) {
  return std::ranges::count(kUsualLabelNames, LowerCase(name)) > 0;
}

// Every row has one 0 or 1, and both occur.
bool HoldsTruths(const ColumnSample& column, int64_t rows) {
  int64_t counts[2] = {};
  for (const std::string& text : column.texts) {
    const std::optional<bool> truth = ParseTruth(text);
    if (!truth) return false;
    ++counts[*truth ? 1 : 0];
  }
  return column.longest == 1 && column.rows == rows && counts[0] > 0 && counts[1] > 0;
}

// Those that the user has said nothing of.
std::vector<std::string> FreeColumns(const ColumnNames& names, const proto::DataSchema& schema) {
  const ColumnNames used(SourcesOf(schema), false);
  std::vector<std::string> columns = names.all();
  std::erase_if(columns, [&](const std::string& name) { return used.Named(name) != nullptr; });
  return columns;
}

}  // namespace

void ChooseUsualLabel(const SchemaRequest& request, const ColumnNames& names, const Sample& sample,
                      proto::DataSchema& schema) {
  if (!EntriesWithRole(schema, SchemaColumn::LABEL).empty()) return;
  std::vector<std::string> usual;
  std::vector<std::string> binary;
  for (const std::string& name : FreeColumns(names, schema)) {
    if (IsUsualLabelName(name)) usual.push_back(name);
    if (HoldsTruths(sample.Of(name), sample.rows)) binary.push_back(name);
  }
  const bool needed = request.binding() != nullptr && !request.binding()->label.empty();
  if (request.program != nullptr && !needed) {
    for (const std::string& name : usual) {
      AddEntry(schema, name, name).set_role(SchemaColumn::IGNORE);
      request.options.Note(StrCat("The program reads no label, so ", Quoted{name}, " is ignored."));
    }
    return;
  }
  if (usual.size() == 1) return AddEntry(schema, usual[0], usual[0]).set_role(SchemaColumn::LABEL);
  if (!needed) return;
  Require(usual.empty(), "the columns ", ListOf(usual),
          " could each be the label; name it with --label, and --ignore what gives it away");
  const bool headerless = schema.file_column_size() > 0 && schema.file_column(0) == "1";
  Refuse(headerless ? StrCat("the file has no header, so give the label's number, from 1 to ",
                             schema.file_column_size(), ", with --label")
                    : StrCat("no column is called label, click, clk, y or target, so name the "
                             "label with --label; the data has ",
                             ListOf(names.all())),
         binary.empty() ? "" : ". Only yes or no, or 0 or 1, stands in " + ListOf(binary));
}

}  // namespace hedgerow
