#include "tools/cli/report.h"

#include "framework/text.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {

JsonObject EvalJson(const EvalReport& report) {
  return JsonObject()
      .Add("examples", report.examples)
      .Add("auc", report.auc)
      .Add("logloss", report.logloss)
      .Add("accuracy", report.accuracy);
}

std::string EvalText(const EvalReport& report) {
  const std::string auc = report.auc ? Fixed(*report.auc, 5) : "undefined (all labels are equal)";
  return StrCat(
      "Evaluated on ", Grouped(report.examples),
      " examples: ", report.classes > 0 ? StrCat(report.classes, " classes") : "AUC " + auc,
      ", log loss ", Fixed(report.logloss, 5), ", accuracy ", Fixed(report.accuracy, 5), "\n");
}

std::string SaveText(const SaveResult& saved) {
  return StrCat(Printable(saved.path), " (", saved.delta ? "a delta of " : "", Grouped(saved.bytes),
                " bytes)");
}

std::string ExportText(const ExportResult& result) {
  return StrCat("Exported ", SaveText(result.saved), ": ", Grouped(result.rows_written),
                " rows written, ", Grouped(result.rows_removed), " removed, ", Grouped(result.rows),
                " in all");
}

std::string RemovalText(const Removal& removal) {
  return StrCat(Grouped(removal.rows), " rows and ", Grouped(removal.waiting), " waiting keys");
}

}  // namespace hedgerow::cli
