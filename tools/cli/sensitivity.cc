#include "tools/cli/sensitivity.h"

#include "framework/base/error.h"
#include "framework/io/json.h"
#include "jobs/editing/weight_pruning.h"
#include "jobs/scoring/evaluator.h"
#include "tools/cli/flags.h"
#include "tools/cli/open_data.h"
#include "tools/cli/output.h"
#include "tools/cli/report.h"
#include "tools/cli/scoring.h"

namespace hedgerow::cli {
namespace {

class SensitivityReport {
 public:
  SensitivityReport(const Scoring& scoring, Evaluator evaluator, std::vector<double> ratios)
      : evaluator_(std::move(evaluator)),
        model_(scoring.Load(evaluator_.plan())),
        data_(HeldOutPart(scoring.data, scoring.saved)),
        ratios_(std::move(ratios)),
        baseline_(Evaluate()) {
    lines_.push_back({"pruned", "ratio", baseline_.logloss ? "log loss" : "loss", "change"});
    if (baseline_.accuracy) lines_[0].insert(lines_[0].end(), {"accuracy", "change"});
    if (baseline_.auc) lines_[0].insert(lines_[0].end(), {"AUC", "change"});
    AddLine("nothing", 0, baseline_);
  }

  // An entry for each ratio.
  std::vector<JsonObject> Sweep(const std::string& label, std::span<const std::string> names) {
    std::vector<JsonObject> entries;
    for (const double ratio : ratios_) {
      TryPruning(model_->scope(), names, ratio, [&] {
        const EvalReport report = Evaluate();
        AddLine(label, ratio, report);
        entries.push_back(EvalJson(report).Add("ratio", ratio));
      });
    }
    return entries;
  }

  JsonObject Baseline() const { return EvalJson(baseline_); }
  std::string Text() const { return FormatColumns(lines_); }

 private:
  EvalReport Evaluate() const { return evaluator_.Evaluate(*model_, data_); }

  void AddLine(const std::string& label, double ratio, const EvalReport& report) {
    std::vector<std::string> cells = {label, StrCat(ratio)};
    const auto add = [&](std::optional<double> value, std::optional<double> before) {
      if (!value || !before) return;
      cells.push_back(Fixed(*value, 5));
      cells.push_back((value >= before ? "+" : "") + Fixed(*value - *before, 5));
    };
    add(report.logloss ? report.logloss : report.loss,
        baseline_.logloss ? baseline_.logloss : baseline_.loss);
    add(report.accuracy, baseline_.accuracy);
    add(report.auc, baseline_.auc);
    lines_.push_back(std::move(cells));
  }

  Evaluator evaluator_;
  std::unique_ptr<Model> model_;
  Dataset data_;
  std::vector<double> ratios_;
  EvalReport baseline_;
  std::vector<std::vector<std::string>> lines_;
};

}  // namespace

void PrintSensitivity(const std::string& model_path, const std::vector<std::string>& names,
                      const std::vector<double>& ratios) {
  const Scoring scoring(model_path);
  std::vector<std::string> weights = ChooseWeights(scoring.saved.manifest(), names);
  Evaluator evaluator(scoring.program, scoring.data.schema, scoring.options);
  for (const DataFile& file : scoring.data.files) {
    Require(file.size.has_value(), "--data is read many times, so ", Quoted{file.path},
            " must be a file and not a stream");
  }
  const auto unused = [&](const std::string& name) { return !evaluator.plan().graph.Has(name); };
  for (const std::string& name : names) {
    Require(!unused(name), "the prediction does not depend on ", Quoted{name});
  }
  std::erase_if(weights, unused);

  SensitivityReport report(scoring, std::move(evaluator), ratios);
  JsonObject alone;
  for (const std::string& name : weights)
    alone.Add(name, report.Sweep(Printable(name), {&name, 1}));
  const std::vector<JsonObject> overall = report.Sweep("overall", weights);
  JsonObject json;
  json.Add("baseline", report.Baseline()).Add("params", alone).Add("overall", overall);
  Print(FLAGS_json ? json.Line() : report.Text());
}

}  // namespace hedgerow::cli
