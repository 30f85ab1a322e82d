#include "jobs/metrics/metrics_text.h"

#include <algorithm>

#include "framework/base/text.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

JsonObject MetricsJson(int64_t examples, const Metrics& metrics) {
  JsonObject json;
  json.Add("examples", examples);
  for (const MetricField& field : kMetricFields) json.Add(field.key, metrics.*field.value);
  return json;
}

bool IsBrief(const MetricField& field, const Metrics& metrics) {
  if (field.value == &Metrics::rmse) return !metrics.logloss;
  return field.value == &Metrics::auc || field.value == &Metrics::logloss ||
         field.value == &Metrics::accuracy || field.value == &Metrics::loss;
}

std::string ListMetrics(const Metrics& metrics, bool brief) {
  std::vector<std::string> parts;
  for (const MetricField& field : kMetricFields) {
    if (!IsShown(field, metrics) || IsBrief(field, metrics) != brief) continue;
    parts.push_back(StrCat(field.title, " ", Fixed(*(metrics.*field.value), 5)));
  }
  return Join(parts, ", ");
}

// The rest of a line, and a second one with the details.
std::string TaskText(const TaskReport& report, const char* indent) {
  if (report.examples == 0) return "no example has this label\n";
  std::string text;
  if (report.task.kind == TaskKind::kClasses) text = StrCat(report.task.width, " classes, ");
  if (report.task.ranks() && !report.auc) text += "AUC undefined (all labels are equal), ";
  std::string details = ListMetrics(report, false);
  if (report.grouped_auc) {
    details += StrCat("; ", Grouped(report.groups), " of the groups had both labels");
  }
  return StrCat(text, BriefText(report), "\n",
                details.empty() ? "" : StrCat(indent, details, "\n"));
}

std::string MetricsText(const EvalReport& report) {
  std::string text = StrCat("Evaluated on ", Grouped(report.examples), " examples");
  if (report.tasks.empty()) return StrCat(text, ": ", BriefText(report), "\n");
  if (report.tasks.size() == 1) return StrCat(text, ": ", TaskText(report.tasks[0], "  "));
  text += StrCat(", as the mean of ", report.tasks.size(), " tasks: ", BriefText(report), "\n");
  for (const TaskReport& one : report.tasks) {
    text += StrCat("  ", Printable(one.task.label), " (", Grouped(one.examples),
                   "): ", TaskText(one, "    "));
  }
  return text;
}

}  // namespace

bool IsShown(const MetricField& field, const Metrics& metrics) {
  if (field.value == &Metrics::loss && (metrics.logloss || metrics.rmse)) return false;
  return (metrics.*field.value).has_value();
}

const MetricField* HeadlineOf(const Metrics& metrics) {
  for (const auto value : {&Metrics::auc, &Metrics::accuracy, &Metrics::rmse}) {
    if (metrics.*value) return &*std::ranges::find(kMetricFields, value, &MetricField::value);
  }
  return nullptr;
}

std::string BriefText(const Metrics& metrics) { return ListMetrics(metrics, true); }

JsonObject EvalJson(const EvalReport& report) {
  JsonObject json = MetricsJson(report.examples, report);
  if (report.unseen) {
    JsonObject shares;
    for (const UnseenColumn& column : report.unseen->Worst())
      shares.Add(column.name, column.share());
    json.Add("unseen", shares);
  }
  if (report.tasks.size() < 2) return json;
  JsonObject tasks;
  for (const TaskReport& one : report.tasks) {
    tasks.Add(one.task.label, MetricsJson(one.examples, one));
  }
  return json.Add("tasks", tasks);
}

std::optional<JsonObject> EvalJson(const std::optional<EvalReport>& report) {
  return report ? std::optional(EvalJson(*report)) : std::nullopt;
}

std::string EvalText(const EvalReport& report) {
  const std::string unseen = report.unseen ? UnseenText(*report.unseen) : "";
  return MetricsText(report) + (unseen.empty() ? "" : unseen + "\n");
}

std::string ImportanceText(const Importance& importance) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(importance.columns.size());
  for (const Importance::Column& column : importance.columns)
    rows.push_back({"  " + Printable(column.name), Fixed(column.rise, 5)});
  return StrCat("On ", Grouped(importance.examples), " examples the ", importance.metric->title,
                " is ", Fixed(importance.baseline, 5), ". Shuffling a column adds:\n",
                FormatColumns(rows));
}

JsonObject ImportanceJson(const Importance& importance) {
  JsonObject rises;
  for (const Importance::Column& column : importance.columns) rises.Add(column.name, column.rise);
  return JsonObject()
      .Add("examples", importance.examples)
      .Add("metric", importance.metric->key)
      .Add("baseline", importance.baseline)
      .Add("importance", rises);
}

}  // namespace hedgerow::jobs
