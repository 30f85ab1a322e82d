#pragma once

#include <string>

#include "executor/metrics/eval_report.h"
#include "executor/serving_export.h"
#include "tools/cli/json_object.h"

namespace hedgerow::cli {

JsonObject EvalJson(const EvalReport& report);
// One line, for people.
std::string EvalText(const EvalReport& report);

// One line each, for people.
std::string SaveText(const SaveResult& saved);
std::string ExportText(const ExportResult& result);
// "5 rows and 2 waiting keys".
std::string RemovalText(const Removal& removal);

}  // namespace hedgerow::cli
