#include "jobs/monitor/report_page.h"

#include <cmath>
#include <ranges>

#include "framework/base/error.h"
#include "framework/io/file_system.h"
#include "jobs/metrics/metrics_text.h"
#include "jobs/monitor/chart.h"
#include "jobs/monitor/report_style.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

constexpr std::string_view kEndOfTitle = ": Hedgerow report</title>";

constexpr size_t kTracePoints = 80;
constexpr const char* kTrainedOn = "examples trained on";

std::string Element(const char* tag, const std::string& html, std::string_view kind = "") {
  if (html.empty()) return "";
  return StrCat("<", tag, kind.empty() ? "" : StrCat(" class='", kind, "'"), ">", html, "</", tag,
                ">");
}

std::string Term(std::string_view name, const std::string& value) {
  return Element("dt", EscapeHtml(name)) + Element("dd", EscapeHtml(value));
}

std::string Figure(std::optional<double> value) {
  if (!value) return "–";
  return Fixed(*value, std::abs(*value) < 1000 ? 4 : 0);
}

std::string TaskTable(const EvalReport& report) {
  if (report.tasks.size() < 2) return "";
  const auto row = [&](const char* cell, const std::string& start, const auto& text_of) {
    std::string cells = start;
    for (const MetricField& field : kMetricFields) {
      if (IsShown(field, report)) cells += Element(cell, text_of(field));
    }
    return Element("tr", cells) + "\n";
  };
  std::string rows = row("th", "<th>task</th><th>examples</th>",
                         [](const MetricField& field) { return std::string(field.title); });
  for (const TaskReport& one : report.tasks) {
    rows +=
        row("td", Element("td", EscapeHtml(one.task.label)) + Element("td", Grouped(one.examples)),
            [&](const MetricField& field) { return Figure(one.*field.value); });
  }
  return Element("div", Element("table", rows), "card tasks");
}

std::string Figures(const char* heading, const EvalReport& report) {
  std::string cards;
  for (const MetricField& field : kMetricFields) {
    if (!IsShown(field, report)) continue;
    cards += Element("div", Term(field.title, Figure(report.*field.value)));
  }
  const size_t tasks = report.tasks.size();
  return Element("h2", StrCat(heading, " on ", Grouped(report.examples), " examples",
                              tasks > 1 ? StrCat(", as the mean of ", tasks, " tasks") : "")) +
         Element("dl", cards, "figures") + TaskTable(report);
}

std::string EvaluationCharts(const EvalReport& report) {
  Chart roc{.title = "ROC curve",
            .caption = "The dashed line is a random ranking.",
            .x_title = "false positive rate",
            .y_title = "true positive rate",
            .diagonal = true};
  Chart calibration{.title = "Calibration",
                    .caption = "Each dot is about a twentieth of the examples, by prediction.",
                    .x_title = "mean prediction",
                    .y_title = "mean label",
                    .diagonal = true};
  for (const TaskReport& one : report.tasks) {
    roc.series.push_back({StrCat(one.task.label, ", AUC ", Figure(one.auc)), one.roc_curve});
    calibration.series.push_back({one.task.label, one.calibration_curve, true});
    if (one.task.kind != TaskKind::kClasses) continue;
    calibration.x_title = "probability of the predicted class";
    calibration.y_title = "accuracy";
  }
  return Element("div", roc.Html() + calibration.Html(), "charts");
}

std::string UnseenTable(const EvalReport& report) {
  if (!report.unseen) return "";
  std::string rows;
  for (const UnseenColumn& column : report.unseen->Worst()) {
    rows += Element("tr", Element("td", EscapeHtml(column.name)) +
                              Element("td", Grouped(column.values)) +
                              Element("td", Grouped(column.unseen)) +
                              Element("td", PercentText(column.share()))) +
            "\n";
  }
  if (rows.empty()) return "";
  const char* head = "<tr><th>column</th><th>values</th><th>unknown</th><th>share</th></tr>\n";
  return "<h2>Values unknown to the model</h2>" +
         Element("div", Element("table", head + rows), "card tasks");
}

std::string ImportanceBars(const Importance& importance) {
  constexpr size_t kMostBars = 30;
  std::string rows;
  for (const Importance::Column& column : importance.columns | std::views::take(kMostBars)) {
    const double share = column.rise > 0 ? column.rise / importance.columns.front().rise : 0;
    rows += Element("tr", StrCat(Element("td", EscapeHtml(column.name)),
                                 Element("td", Figure(column.rise)),
                                 "<td class='bar s0'><div style='width:", Fixed(100 * share, 1),
                                 "%'></div></td>")) +
            "\n";
  }
  if (rows.empty()) return "";
  const std::string head = StrCat("<tr><th>column</th><th>", importance.metric->title,
                                  " added by shuffling it</th><th></th></tr>\n");
  return "<h2>Importance of the columns</h2>" +
         Element("div", Element("table", head + rows), "card tasks");
}

std::vector<CurvePoint> TraceOf(const ReportPage& page, const std::string& tag) {
  const auto trace = page.history.find(tag);
  return trace != page.history.end() ? trace->second.Points(kTracePoints)
                                     : std::vector<CurvePoint>();
}

std::string LearningCurve(const ReportPage& page, const char* key, const char* title) {
  const bool is_loss = std::string_view(key) == "loss";
  const std::string training = StrCat(is_loss ? "train/" : "progressive/", key);
  const Chart chart{.title = title,
                    .caption = page.history.contains(training)
                                   ? "Training scores each batch before it learns from it."
                                   : "Measured after each epoch.",
                    .x_title = kTrainedOn,
                    .y_title = title,
                    .series = {{"training", TraceOf(page, training)},
                               {"evaluation", TraceOf(page, StrCat("eval/", key)), true}},
                    .best_at = page.best_at};
  return chart.Html();
}

std::string TrainingCharts(const ReportPage& page) {
  const auto has = [&](const char* key) {
    return page.history.contains(StrCat("progressive/", key)) ||
           page.history.contains(StrCat("eval/", key));
  };
  std::string charts = LearningCurve(page, "logloss", "Log loss");
  if (!has("logloss")) charts += LearningCurve(page, "rmse", "RMSE");
  charts +=
      has("auc") ? LearningCurve(page, "auc", "AUC") : LearningCurve(page, "accuracy", "Accuracy");
  if (!page.history.contains("progressive/logloss") && !page.history.contains("progressive/rmse")) {
    charts += LearningCurve(page, "loss", "Loss");
  }
  if (has("grouped_auc")) charts += LearningCurve(page, "grouped_auc", "Grouped AUC");
  Chart growth{.title = "Table growth",
               .caption = "The keys that have a row.",
               .x_title = kTrainedOn,
               .y_title = "keys",
               .y_from_zero = true};
  for (const auto& [tag, trace] : page.history) {
    if (!tag.starts_with(kKeysTag)) continue;
    growth.series.push_back({tag.substr(kKeysTag.size()), trace.Points(kTracePoints)});
  }
  charts += growth.Html();
  return charts.empty() ? "" : "<h2>Training</h2>" + Element("div", charts, "charts");
}

std::string PageHtml(const ReportPage& page) {
  const std::string title = EscapeHtml(page.title.empty() ? "model" : page.title);
  std::string body = Element("header", "<p>Hedgerow report</p>" + Element("h1", title));
  if (page.evaluation) {
    body += Figures("Evaluation", *page.evaluation) + EvaluationCharts(*page.evaluation) +
            UnseenTable(*page.evaluation);
  } else if (page.progressive) {
    body += Figures("Progressive validation", *page.progressive);
  }
  if (page.importance) body += ImportanceBars(*page.importance);
  std::string facts;
  for (const auto& [name, value] : page.facts) facts += Term(name, value) + "\n";
  body += TrainingCharts(page) + "<h2>The run</h2>" + Element("dl", facts, "card facts");
  return StrCat(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>)",
                title, kEndOfTitle, "<style>", kReportStyle, "</style></head>\n<body>",
                Element("main", body), "</body></html>\n");
}

}  // namespace

void ReportPage::Write(const std::string& path) const {
  const std::string html = PageHtml(*this);
  WithContext("--report", [&] { LocalFileSystem().Create(path)->WriteAt(0, html); });
}

bool BeginsReport(std::string_view start) {
  return start.starts_with("<!DOCTYPE html>") && start.contains(kEndOfTitle);
}

}  // namespace hedgerow::jobs
