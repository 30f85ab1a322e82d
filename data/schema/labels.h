#pragma once

#include <map>
#include <string>

#include "data/schema/column_names.h"
#include "data/schema/entries.h"
#include "data/schema/request.h"
#include "data/schema/sample.h"

namespace hedgerow {

// If the schema has no label, takes the one column that it does not list and that has a label's
// usual name. Refuses data with none or several such, if the program needs a label.
void ChooseUsualLabel(const SchemaRequest& request, const ColumnNames& names, const Sample& sample,
                      proto::DataSchema& schema);

// Gives each label its kind and its words. Refuses labels that cannot be what the program's loss
// expects. A few stray ones are left for training to report, with their lines.
void SettleLabels(const SchemaRequest& request, const Sample& sample, proto::DataSchema& schema);

// For a program that binds no label: leaves out the examples that the data labels 0, and says so.
void KeepToPositives(const SchemaRequest& request, proto::DataSchema& schema);
void NoteOnlyPositives(const SchemaRequest& request, const proto::DataSchema& schema);
// For such a program: the label, or the ignored column with a label's name, if the schema does not
// say what becomes of its zeros. Otherwise null.
const SchemaColumn* UnheededLabel(const ModelNeeds& needs, const proto::DataSchema& schema);

// The entries that make a feature of a label's column, by name, each with that column.
std::map<std::string, std::string> LabelReaders(const proto::DataSchema& schema);
// Refuses a schema that has such an entry.
void RequireLabelUnread(const proto::DataSchema& schema);

}  // namespace hedgerow
