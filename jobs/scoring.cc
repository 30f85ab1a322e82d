// The jobs that read a model's weights: `eval`, `explain`, `predict`, and the reading of rows.
#include <algorithm>
#include <cmath>

#include "data/formats/format.h"
#include "data/schema/saved_schema.h"
#include "framework/update/lazy_rows.h"
#include "jobs/editing/rows.h"
#include "jobs/editing/variables.h"
#include "jobs/logs/trained_files.h"
#include "jobs/metrics/metrics_text.h"
#include "jobs/model_jobs.h"
#include "jobs/monitor/report_page.h"
#include "jobs/scoring/score_lines.h"
#include "jobs/setup/column_table.h"
#include "jobs/setup/evaluation.h"
#include "jobs/setup/joins.h"

namespace hedgerow::jobs {
namespace {

std::string FolderOfModel(const ModelState& model) {
  return model.saved ? model.saved->path() : "";
}

Dataset OpenScoredData(Job& job, const ModelState& model, const Data& data, const Names& labels) {
  model.RequireTrained();
  proto::DataSchema schema = model.manifest.schema();
  if (!labels.empty()) RenameLabels(labels, schema);
  Dataset opened = OpenData(job, "--data", data, schema);
  RequireSameModel(job, model.manifest);
  RequireCacheOutside(data, FolderOfModel(model));
  opened.options.joins = OpenJoins(job, schema, model.SideTables(), opened.options);
  return opened;
}

// Nothing if the data has to be read as a dataset.
std::optional<Unseen> ScoreFewRows(Job& job, const ModelState& model, const Data& data,
                                   const PredictOptions& options, TakeScores take) {
  const proto::DataSchema& schema = model.manifest.schema();
  if (data.files() != nullptr || !job.ranks().alone() || schema.column().empty() ||
      !job.run().join.empty() ||
      FormatNamed(schema.format()).family != DataFormat::Family::kTable) {
    return std::nullopt;
  }
  const std::shared_ptr<const Frame> frame = FrameOf(data);
  if (frame->rows() > FrameScorer::kMostRows || job.run().batch_size) return std::nullopt;
  const std::shared_ptr<const Scorer> scorer = model.ScorerFor(job, schema, options.fetch);
  if (scorer->plan().gpus) return std::nullopt;

  std::unique_lock lock(model.cache->mutex);
  auto idle = model.cache->frame_scorers.extract(scorer.get());
  lock.unlock();
  std::unique_ptr<FrameScorer> own =
      idle ? std::move(idle.mapped())
           : std::make_unique<FrameScorer>(scorer, model.WeightsFor(job, scorer->plan()), schema,
                                           model.SideTables());
  std::optional<Unseen> unseen;
  if (own->Score(*frame, take)) unseen = own->unseen();
  lock.lock();
  model.cache->frame_scorers.emplace(scorer.get(), std::move(own));
  return unseen;
}

Unseen ScoreDataset(Job& job, const ModelState& model, const Data& data,
                    const PredictOptions& options, const Names& carried, TakeScores take) {
  Dataset scored = OpenScoredData(job, model, data, {});
  scored.carried = carried;
  const std::shared_ptr<const Scorer> scorer = model.ScorerFor(job, scored.schema, options.fetch);
  scorer->IgnoreUnusedColumns(scored.schema);
  Unseen unseen = scorer->Score(*model.WeightsFor(job, scorer->plan()), scored, take);
  WarnOfUnmatched(job, scored, Purpose::kPredicting);
  return unseen;
}

void Score(Job& job, const ModelState& model, const Data& data, const PredictOptions& options,
           const Names& carried, TakeScores take) {
  std::optional<Unseen> counts;
  if (carried.empty()) counts = ScoreFewRows(job, model, data, options, take);
  const Unseen unseen =
      counts ? std::move(*counts) : ScoreDataset(job, model, data, options, carried, take);
  job.ThrowIfCancelled();
  if (!job.ranks().leads()) return;
  // Formatting the line would slow the callers that score one row and take no status.
  const std::string line = job.run().on_status ? UnseenText(unseen) : "";
  if (!line.empty()) job.Say(line + ".");
  if (const std::string warning = MismatchWarning(unseen); !warning.empty()) job.Warn(warning);
}

ReportPage PageOf(const ModelState& model, const EvalSet& eval) {
  return {.title = model.program->name,
          .facts = {{"Model", model.saved ? model.saved->path() : "in memory"},
                    {"Evaluated on", eval.Describe()}}};
}

TableRows CopyRows(Variable& variable, const std::vector<uint64_t>* keys) {
  if (variable.is_parameter()) SettleDecay(variable.parameter());
  const int64_t width = RowWidth(variable);
  TableRows rows{.weights = {keys != nullptr ? std::ssize(*keys) : RowCount(variable), width}};
  std::vector<float>& values = rows.weights.values;
  if (keys == nullptr) {
    rows.keys.reserve(rows.weights.rows);
    values.reserve(rows.weights.rows * width);
    ForEachRow(variable, [&](uint64_t key, std::span<const float> weights) {
      rows.keys.push_back(key);
      values.append_range(weights);
    });
    return rows;
  }
  rows.keys = *keys;
  values.assign(keys->size() * width, NAN);
  ForEachRowOf(variable, *keys, [&](size_t index, std::span<const float> weights) {
    std::ranges::copy(weights, values.data() + index * width);
  });
  return rows;
}

}  // namespace

Evaluation Evaluate(const ModelState& model, const Data& data, const EvalOptions& options,
                    const RunOptions& run) {
  Evaluation result;
  RunJob(options, run, [&](Job& job) {
    Dataset part =
        HeldOutPart(OpenScoredData(job, model, data, options.label), options.holdout.value_or(0));
    RequireHeldOut(part, model.manifest);
    const EvalSet eval(*model.program, std::move(part), model.Compiling(job, nullptr),
                       options.group_by);
    const bool writes_page = !options.report.empty() && job.ranks().leads();
    if (writes_page) {
      OutputPaths({.data = eval.data().files, .models = {FolderOfModel(model)}}, options.overwrite)
          .ClaimFile(kReportOutput, options.report);
    }
    const EvalReport report = eval.Measure(*model.WeightsFor(job, eval.plan()));
    job.ThrowIfCancelled();
    WarnOfUnmatched(job, eval.data(), Purpose::kEvaluating);
    result = EvaluationOf(report);
    if (job.ranks().leads()) job.Emit({EvalText(report), EvalJson(report).Line()});
    if (!writes_page) return;
    ReportPage page = PageOf(model, eval);
    page.evaluation = report;
    page.importance = eval.Explain(job, *model.program, *model.WeightsFor(job, eval.plan()));
    page.Write(options.report);
  });
  return result;
}

Report Explain(const ModelState& model, const Data& data, const ExplainOptions& options,
               const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    Require(job.ranks().alone(), "`explain` runs in one process");
    Dataset part = OpenScoredData(job, model, data, options.label);
    part = HeldOutPart(part, options.holdout.value_or(HeldOutShare(part, model.manifest)));
    RequireHeldOut(part, model.manifest);
    if (!options.report.empty()) {
      OutputPaths({.data = part.files, .models = {FolderOfModel(model)}}, options.overwrite)
          .ClaimFile(kReportOutput, options.report);
    }
    const CompileOptions compile = model.Compiling(job, nullptr);
    const EvalSet eval(*model.program, part, compile, "");
    const Importance importance =
        MeasureImportance(*model.program, *model.WeightsFor(job, eval.plan()), part, compile);
    job.ThrowIfCancelled();
    job.Emit({ImportanceText(importance), ImportanceJson(importance).Line()});
    if (options.report.empty()) return;
    ReportPage page = PageOf(model, eval);
    page.importance = importance;
    page.Write(options.report);
  });
}

void Predict(const ModelState& model, const Data& data, const PredictOptions& options,
             const RunOptions& run, TakeScores take) {
  RunJob(options, run, [&](Job& job) { Score(job, model, data, options, {}, take); });
}

Report PredictAsText(const ModelState& model, const Data& data, const PredictTextOptions& options,
                     const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    ScoreLines lines(!options.raw_ids);
    Names empty_ids = options.ids;
    Score(job, model, data, options.scores, options.ids, [&](const Batch& batch, auto values) {
      for (size_t column = 0; column < empty_ids.size(); ++column) {
        for (int64_t i = 0; i < batch.examples && !empty_ids[column].empty(); ++i) {
          if (!batch.carried.at(i, column).empty()) empty_ids[column].clear();
        }
      }
      const Report piece{lines.Format(batch, values)};
      if (!lines.first_marked().empty()) {
        job.Warn(StrCat("Warning: cells such as ", Quoted{lines.first_marked()},
                        " get a ' in front, so that a spreadsheet does not run them; --raw_ids "
                        "leaves them as they are."));
      }
      job.Emit(piece);
    });
    // A format that does not list its columns cannot refuse a misspelt one.
    for (const std::string& name : empty_ids) {
      if (name.empty()) continue;
      job.Warn(StrCat("Warning: no example has a value for ", Quoted{name}, " of --ids."));
    }
  });
}

TableRows ReadRows(const ModelState& model, const std::string& name,
                   const std::vector<uint64_t>* keys) {
  model.RequireTrained();
  if (model.weights) {
    Scope& scope = model.weights->scope();
    return CopyRows(scope.Get(ChooseVariable(scope, name)), keys);
  }
  Scope scope;
  model.saved->CreateVariables(scope);
  const std::string chosen = ChooseVariable(scope, name);
  model.saved->LoadVariable(chosen, scope.Get(chosen), /*keep_extra_state=*/true);
  return CopyRows(scope.Get(chosen), keys);
}

}  // namespace hedgerow::jobs
