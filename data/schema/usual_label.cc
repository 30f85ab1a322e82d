#include <algorithm>
#include <set>

#include "data/cells.h"
#include "data/schema/column_flags.h"
#include "data/schema/labels.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

bool IsUsualLabelName(const std::string& name) {
  return std::ranges::contains(kUsualLabelNames, LowerCase(name));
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
  const bool needed = request.needs() != nullptr && request.needs()->label;
  if (usual.size() == 1) return AddEntry(schema, usual[0], usual[0]).set_role(SchemaColumn::LABEL);
  if (!needed && (usual.empty() || !request.model)) return;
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

const SchemaColumn* UnheededLabel(const ModelNeeds& needs, const proto::DataSchema& schema) {
  if (!needs.reads_data || needs.label || schema.has_negative_rate()) return nullptr;
  const SchemaColumn* ignored = nullptr;
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.role() == SchemaColumn::LABEL)
      return entry.kind() == SchemaColumn::CLASS ? nullptr : &entry;
    if (entry.role() == SchemaColumn::IGNORE && IsUsualLabelName(entry.name())) ignored = &entry;
  }
  return ignored;
}

void KeepToPositives(const SchemaRequest& request, proto::DataSchema& schema) {
  if (request.needs() == nullptr || request.needs()->label) return;
  Require(ReadsOnlyPositives(schema) || schema.negative_rate() == 1, "--negative_rate needs a ",
          "program that learns from labels, but ", request.model->file, " binds no `label`");
  schema.clear_negative_rate();
  const SchemaColumn* label = UnheededLabel(*request.model, schema);
  if (label == nullptr) return;
  // The rate 1 records that it was the user who left the column out.
  schema.set_negative_rate(label->role() == SchemaColumn::LABEL ? 0 : 1);
  NoteOnlyPositives(request, schema);
}

void NoteOnlyPositives(const SchemaRequest& request, const proto::DataSchema& schema) {
  const auto label = std::ranges::find(schema.column(), SchemaColumn::LABEL, &SchemaColumn::role);
  if (!ReadsOnlyPositives(schema) || label == schema.column().end()) return;
  request.options.Note(StrCat("The program takes every example as a positive, so the rows whose ",
                              Quoted{label->name()}, " is not positive are left out of training ",
                              "and evaluation."));
}

std::map<std::string, std::string> LabelReaders(const proto::DataSchema& schema) {
  std::set<std::string> labels;
  std::set<std::string> key_columns;
  for (const SchemaColumn& entry : schema.column()) {
    if (entry.role() == SchemaColumn::LABEL) labels.insert(SourceOf(entry));
    if (IsKeyColumn(entry)) key_columns.insert(entry.name());
  }
  std::map<std::string, std::string> readers;
  for (const SchemaColumn& entry : schema.column()) {
    const auto reads = [&](const std::string& source) {
      if (IsFeature(entry) && labels.contains(source)) readers.emplace(entry.name(), source);
    };
    if (entry.cross().empty()) reads(SourceOf(entry));
    if (entry.has_value_source()) reads(entry.value_source());
    for (const std::string& part : entry.cross()) {
      if (!key_columns.contains(part)) reads(part);
    }
  }
  return readers;
}

void RequireLabelUnread(const proto::DataSchema& schema) {
  for (const auto& [feature, label] : LabelReaders(schema)) {
    Refuse("the feature ", Quoted{feature}, " is made from ", Quoted{label},
           ", which is the label, and so would give the answer away");
  }
}

}  // namespace hedgerow
