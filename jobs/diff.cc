// The job `diff`.
#include "framework/io/json.h"
#include "jobs/editing/model_diff.h"
#include "jobs/interface/jobs.h"
#include "jobs/setup/job.h"

namespace hedgerow::jobs {
namespace {

JsonObject KeysJson(const VariableDiff::Keys& keys) {
  return JsonObject()
      .Add("added", keys.added)
      .Add("removed", keys.removed)
      .Add("changed", keys.changed);
}

JsonObject ValuesJson(const VariableDiff::Values& values) {
  return JsonObject().Add("differing", values.differing).Add("largest_difference", values.largest);
}

JsonObject VariableJson(const VariableDiff& diff) {
  return JsonObject()
      .Add("equal", diff.equal())
      .Add("weights", ValuesJson(diff.weights))
      .Add("state", ValuesJson(diff.state))
      .Add("state_on_one_side", diff.state_on_one_side);
}

std::string DiffJson(const ModelDiff& diff) {
  JsonObject tables;
  for (const VariableDiff& table : diff.tables) {
    tables.Add(table.name, VariableJson(table)
                               .Add("keys", KeysJson(table.rows))
                               .Add("waiting", KeysJson(table.waiting))
                               .Add("counts_differing", table.counts)
                               .Add("ages_differing", table.ages)
                               .Add("clock_differs", table.clock_differs)
                               .Add("precision_differs", table.precision_differs));
  }
  JsonObject parameters;
  for (const VariableDiff& one : diff.parameters) {
    parameters.Add(one.name, VariableJson(one).Add("pattern_differs", one.pattern_differs));
  }
  return JsonObject()
      .Add("equal", diff.equal())
      .Add("differing", diff.fields)
      .Add("only_in_a", diff.only_in_a)
      .Add("only_in_b", diff.only_in_b)
      .Add("reshaped", diff.reshaped)
      .Add("tables", tables)
      .Add("params", parameters)
      .Line();
}

std::string NamesLine(std::string_view heading, std::vector<std::string> names) {
  for (std::string& name : names) name = Printable(name);
  return names.empty() ? "" : StrCat(heading, ": ", Join(names, ", "), "\n");
}

std::string KeysLine(std::string_view heading, const VariableDiff::Keys& keys) {
  if (keys.total() == 0) return "";
  return StrCat("  ", heading, ": ", Grouped(keys.added), " added, ", Grouped(keys.removed),
                " removed, ", Grouped(keys.changed), " changed\n");
}

std::string CountLine(std::string_view heading, int64_t differing, double largest = 0) {
  if (differing == 0) return "";
  return StrCat("  ", heading, ": ", Grouped(differing), " differ",
                largest > 0 ? StrCat(", by at most ", static_cast<float>(largest)) : "", "\n");
}

std::string VariableText(std::string_view kind, const VariableDiff& diff) {
  if (diff.equal()) return "";
  return StrCat(kind, Quoted{diff.name}, "\n", KeysLine("keys", diff.rows),
                KeysLine("waiting keys", diff.waiting),
                CountLine("weights", diff.weights.differing, diff.weights.largest),
                CountLine("state", diff.state.differing, diff.state.largest),
                NamesLine("  state on one side only", diff.state_on_one_side),
                CountLine("counts", diff.counts), CountLine("ages", diff.ages),
                diff.clock_differs ? "  the clocks differ\n" : "",
                diff.precision_differs ? "  the precisions differ\n" : "",
                diff.pattern_differs ? "  the patterns differ\n" : "");
}

std::string DiffText(const ModelDiff& diff) {
  if (diff.equal()) return "The models are equal\n";
  std::string text =
      StrCat("The models differ\n", NamesLine("Not the same", diff.fields),
             NamesLine("Only in A", diff.only_in_a), NamesLine("Only in B", diff.only_in_b),
             NamesLine("Of another kind or shape", diff.reshaped));
  for (const VariableDiff& table : diff.tables) text += VariableText("Table ", table);
  for (const VariableDiff& one : diff.parameters) text += VariableText("Parameter ", one);
  return text;
}

}  // namespace

Report Diff(const std::string& a, const std::string& b, const RunOptions& run) {
  return RunJob(NoOptions(), run, [&](Job& job) {
    const SavedModel first(LocalFileSystem(), a);
    const ModelDiff diff = DiffModels(first, SavedModel(LocalFileSystem(), b));
    job.Emit({DiffText(diff), DiffJson(diff)});
  });
}

}  // namespace hedgerow::jobs
