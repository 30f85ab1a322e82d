
#include "jobs/sensitivity.h"

#include "jobs/editing/pruning.h"
#include "jobs/logs/trained_files.h"
#include "jobs/metrics/metrics_text.h"
#include "jobs/setup/evaluation.h"
#include "jobs/setup/joins.h"
#include "jobs/setup/model_state.h"

namespace hedgerow::jobs {
namespace {

class SensitivityReport {
 public:
  SensitivityReport(const Job& job, const EvalSet& eval, Model& model, std::vector<double> ratios)
      : job_(&job),
        eval_(&eval),
        model_(&model),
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
  EvalReport Evaluate() const {
    job_->ThrowIfCancelled();
    return eval_->Measure(*model_);
  }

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

  const Job* job_;
  const EvalSet* eval_;
  Model* model_;
  std::vector<double> ratios_;
  EvalReport baseline_;
  std::vector<std::vector<std::string>> lines_;
};

}  // namespace

void MeasureSensitivity(Job& job, const std::string& path, const PruneOptions& options) {
  Require(options.data.has_value(), "--sensitivity needs --data");
  const Names& names = options.params;
  const ModelState model = ModelState::Open(path, {}, /*may_train=*/false);
  Dataset data = HeldOutPart(OpenData(job, "--data", *options.data, model.manifest.schema()),
                             options.holdout.value_or(0));
  data.options.joins = OpenJoins(job, data.schema, model.SideTables(), data.options);
  RequireHeldOut(data, model.manifest);
  Names weights = ChooseWeights(model.manifest, names);
  if (const DataFile* stream = FindStream(data.files)) {
    Refuse("--data is read many times, so ", Quoted{stream->path},
           " must be a file and not a stream");
  }
  const EvalSet eval(*model.program, std::move(data), model.Compiling(job, nullptr), "");
  const auto unused = [&](const std::string& name) { return !eval.plan().graph.Has(name); };
  for (const std::string& name : names) {
    Require(!unused(name), "the prediction does not depend on ", Quoted{name});
  }
  std::erase_if(weights, unused);

  const std::shared_ptr<Model> loaded = model.WeightsFor(job, eval.plan());
  SensitivityReport report(job, eval, *loaded, options.sensitivity);
  JsonObject alone;
  for (const std::string& name : weights)
    alone.Add(name, report.Sweep(Printable(name), {&name, 1}));
  const std::vector<JsonObject> overall = report.Sweep("overall", weights);
  JsonObject json;
  json.Add("baseline", report.Baseline()).Add("params", alone).Add("overall", overall);
  job.Emit({report.Text(), json.Line()});
}

}  // namespace hedgerow::jobs
