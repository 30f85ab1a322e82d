#pragma once

#include "executor/data/schema/column_names.h"
#include "executor/data/schema/request.h"
#include "executor/data/schema/sample.h"

namespace hedgerow {

// If the schema has no label, takes the one column that it does not list and that has a label's
// usual name. Refuses data with none or several such, if the program needs a label.
void ChooseUsualLabel(const SchemaRequest& request, const ColumnNames& names, const Sample& sample,
                      proto::DataSchema& schema);

// Gives each label its kind and its words. Refuses labels that cannot be what the program's loss
// expects, but leaves a few strays for the real pass to report with their lines.
void SettleLabels(const SchemaRequest& request, const Sample& sample, proto::DataSchema& schema);

}  // namespace hedgerow
