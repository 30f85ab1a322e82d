#include "executor/program/program_io.h"
#include "executor/scorer.h"
#include "framework/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/report.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
namespace {

Program SavedProgram(const SavedModel& saved, const std::string& path) {
  for (const std::string& assignment : RepeatedFlag("set")) {
    const std::string field = assignment.substr(0, assignment.find('='));
    Require(field.find(".param") == std::string::npos ||
                field.find(".param.sparse") != std::string::npos,
            "--set=", Quoted{assignment},
            ": scoring takes parameters as they were saved; only `train` and `run` change them");
  }
  Program program = ProgramOf(saved.manifest().program(), path, RepeatedFlag("set"));
  for (const OpDesc& op : program.ops) {
    Require(Operators().Find(op.type) != nullptr, op.Context(),
            ": it is not built in; give the --plugin that the model was trained with");
  }
  return program;
}

// A saved model and the data of --data, ready to score.
struct Scoring {
  explicit Scoring(const std::string& path) : Scoring(SavedModel(LocalFileSystem(), path), path) {}

  Scoring(const SavedModel& saved, const std::string& path)
      : data(OpenData("--data", FLAGS_data, ChooseSchema(&saved), FLAGS_batch_size)),
        scorer(SavedProgram(saved, path), data.schema, ScoringFlags(saved)),
        model(scorer.plan().graph, saved.run().seed) {
    LoadModel(saved, SavedModel::Parts::kWeights, model);
    model.run() = saved.run();
  }

  DataSource data;
  Scorer scorer;
  Model model;
};

void Eval(const Operands& operands) {
  const std::string& model_path = operands[0];
  Scoring scoring(model_path);
  const EvalReport report =
      scoring.scorer.Evaluate(scoring.model, HeldOutPart(scoring.data, HoldoutFlag()));
  Print(FLAGS_json ? EvalJson(report) + "\n" : EvalText(report));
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
                 {"data"}, Computing({"batch_size", "format", "holdout", "json"}), &Eval);
HEDGEROW_COMMAND(Group::kComputing, "predict", {"MODEL"},
                 "Print a model's prediction for each example, in order.",
                 "predict fm.model --data=test.tsv", {"data"}, Computing({"batch_size", "format"}),
                 &Predict);

}  // namespace
}  // namespace hedgerow::cli
