#include "tools/cli/report.h"

#include "framework/text.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {

std::string EvalJson(const BinaryReport& report) {
  return StrCat(R"({"examples": )", report.examples, R"(, "auc": )",
                report.auc ? StrCat(*report.auc) : "null", R"(, "logloss": )", report.logloss,
                R"(, "accuracy": )", report.accuracy, "}");
}

std::string EvalText(const BinaryReport& report) {
  return StrCat("Evaluated on ", Grouped(report.examples), " examples: AUC ",
                report.auc ? Fixed(*report.auc, 5) : "undefined (all labels are equal)",
                ", log loss ", Fixed(report.logloss, 5), ", accuracy ", Fixed(report.accuracy, 5),
                "\n");
}

}  // namespace hedgerow::cli
