#include "tools/cli/commands.h"
#include "tools/cli/evaluation.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/monitor/output_paths.h"
#include "tools/cli/monitor/report_page.h"
#include "tools/cli/open_data.h"
#include "tools/cli/output.h"
#include "tools/cli/ranks.h"
#include "tools/cli/report.h"
#include "tools/cli/scoring.h"

namespace hedgerow::cli {
namespace {

void Eval(const Operands& operands) {
  const std::string& model_path = operands[0];
  const Scoring scoring(model_path);
  const Evaluation evaluation(scoring.program, HeldOutPart(scoring.data, scoring.saved),
                              scoring.options);
  if (!FLAGS_report.empty() && Ranks().leads()) {
    OutputPaths({.data = scoring.data.files, .models = {model_path}})
        .ClaimFile(kReportOutput, FLAGS_report);
  }
  const EvalReport report = evaluation.Run(*scoring.Load(evaluation.plan()));
  if (!Ranks().leads()) return;
  Print(FLAGS_json ? EvalJson(report).Line() : EvalText(report));
  if (FLAGS_report.empty()) return;
  const ReportPage page{.title = scoring.program.name,
                        .facts = {{"Model", model_path}, {"Evaluated on", evaluation.Describe()}},
                        .evaluation = report};
  page.Write(FLAGS_report);
}

HEDGEROW_COMMAND(Group::kComputing, "eval", {"MODEL"},
                 "Measure a model's AUC, log loss and other metrics.",
                 "eval fm.model --data=test.tsv", {"data"},
                 Computing(ReadingFiles({"batch_size", "holdout", "label", "group_by", "report",
                                         "json", "cache", "rank_timeout"})),
                 &Eval);

}  // namespace
}  // namespace hedgerow::cli
