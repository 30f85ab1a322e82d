#include "framework/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/report.h"
#include "tools/cli/scoring.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
namespace {

void Eval(const Operands& operands) {
  const std::string& model_path = operands[0];
  Scoring scoring(model_path);
  const EvalReport report =
      scoring.scorer.Evaluate(scoring.model, HeldOutPart(scoring.data, HoldoutFlag()));
  Print(FLAGS_json ? EvalJson(report).Line() : EvalText(report));
}

void Predict(const Operands& operands) {
  const std::string& model_path = operands[0];
  Scoring scoring(model_path);
  std::string lines;
  scoring.scorer.Predict(scoring.model, scoring.data,
                         [&](std::span<const float> values, int64_t width) {
                           lines.clear();
                           int64_t column = 0;
                           for (const float value : values) {
                             AppendTo(lines, value);
                             column = column + 1 == width ? 0 : column + 1;
                             lines += column == 0 ? '\n' : '\t';
                           }
                           Print(lines);
                           Flush();
                         });
}

HEDGEROW_COMMAND(Group::kComputing, "eval", {"MODEL"},
                 "Measure a model's AUC, log loss and accuracy.", "eval fm.model --data=test.tsv",
                 {"data"}, Computing(ReadingFiles({"batch_size", "holdout", "label", "json"})),
                 &Eval);
HEDGEROW_COMMAND(Group::kComputing, "predict", {"MODEL"},
                 "Print a model's prediction for each example, in order.",
                 "predict fm.model --data=test.tsv", {"data"},
                 Computing(ReadingFiles({"batch_size"})), &Predict);

}  // namespace
}  // namespace hedgerow::cli
