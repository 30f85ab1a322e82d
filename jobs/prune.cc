#include <gflags/gflags.h>

#include <cmath>
#include <filesystem>

#include "framework/base/error.h"
#include "framework/checkpoint/parameter_file.h"
#include "framework/io/json.h"
#include "framework/pruning/mask.h"
#include "jobs/editing/row_pruning.h"
#include "jobs/editing/variables.h"
#include "jobs/editing/weight_pruning.h"
#include "jobs/export/compaction.h"
#include "tools/cli/commands.h"
#include "tools/cli/editing.h"
#include "tools/cli/file_flags.h"
#include "tools/cli/flags.h"
#include "tools/cli/folder_checks.h"
#include "tools/cli/output.h"
#include "tools/cli/pruning_notes.h"
#include "tools/cli/report.h"
#include "tools/cli/sensitivity.h"
#include "tools/cli/setup.h"

DEFINE_string(ratio, "",
              "R: The share of weights to prune, with one threshold; or NAME=R,... for each.");
DEFINE_string(params, "",
              "NAMES: The parameters to prune; by default, the matrices of several columns.");
DEFINE_bool(each, false, "Prune each parameter to --ratio, with a threshold of its own.");
DEFINE_bool(compact, false, "Store as CSR each matrix that is at least half zeros.");
DEFINE_string(sensitivity, "",
              "RATIOS: Change nothing, but evaluate each parameter at these ratios on --data.");
DEFINE_int64(min_count, 0, "N: Drop the keys that were trained on fewer than N times.");
DEFINE_string(min_magnitude, "", "X: Drop the rows whose weights have an L2 norm below X.");
DEFINE_int64(max_rows, 0, "N: Keep only each table's N rows of the largest norms.");

namespace hedgerow::cli {
namespace {

double ParseNumber(const std::string& what, std::string_view text, double most) {
  const double number = ParseDouble(text).value_or(NAN);
  Require(number >= 0 && number <= most, what, " is ", Quoted{text},
          ", but must be a number from 0", std::isinf(most) ? " up" : StrCat(" to ", most));
  return number;
}

void RefuseGiven(const std::vector<std::string>& flags, const char* reason) {
  for (const std::string& flag : flags) Require(!WasGiven(flag), "--", flag, " ", reason);
}

// Parameters that share a threshold. No names stand for all weights.
struct Cut {
  std::vector<std::string> names;
  double ratio;
};

std::vector<std::string> ParamsFlag() {
  std::vector<std::string> names = SplitNames(FLAGS_params);
  Require(!names.empty() || !WasGiven("params"), "--params names nothing");
  return names;
}

std::vector<Cut> CutFlags() {
  if (!WasGiven("ratio")) {
    RefuseGiven({"params", "each"}, "needs --ratio");
    return {};
  }
  if (FLAGS_ratio.find('=') == std::string::npos) {
    return {{ParamsFlag(), ParseNumber("--ratio", FLAGS_ratio, 1)}};
  }
  RefuseGiven({"params", "each"}, "has no use when --ratio names the parameters");
  std::vector<Cut> cuts;
  for (const std::string& entry : SplitNames(FLAGS_ratio)) {
    const size_t equals = entry.rfind('=');
    Require(equals != std::string::npos, "--ratio has ", Quoted{entry}, " where it needs NAME=R");
    const std::string name = entry.substr(0, equals);
    cuts.push_back(
        {{name}, ParseNumber(StrCat("--ratio for ", Quoted{name}), entry.substr(equals + 1), 1)});
  }
  return cuts;
}

std::optional<RowLimits> RowFlags() {
  if (!WasGiven("min_count") && !WasGiven("min_magnitude") && !WasGiven("max_rows")) {
    RefuseGiven({"table"}, "needs --min_count, --min_magnitude or --max_rows");
    return std::nullopt;
  }
  RowLimits limits{.min_count = FLAGS_min_count};
  if (WasGiven("min_magnitude")) {
    limits.min_magnitude = ParseNumber("--min_magnitude", FLAGS_min_magnitude, INFINITY);
  }
  if (WasGiven("max_rows")) limits.max_rows = FLAGS_max_rows;
  return limits;
}

// Pruning cannot be undone, so the source is left alone or else kept for `rollback`.
ModelEdit SafeEdit(const std::string& path) {
  Require(WasGiven("out"), "`prune` needs --out=MODEL");
  ModelEdit edit = EditFlags(path);
  std::error_code ignored;
  if (!std::filesystem::equivalent(edit.from, edit.to, ignored)) RequireApart(edit.from, edit.to);
  return edit;
}

void ApplyCuts(const std::vector<Cut>& cuts, const proto::Manifest& manifest, Scope& scope) {
  std::vector<std::string> named;
  for (const Cut& cut : cuts) named.insert(named.end(), cut.names.begin(), cut.names.end());
  // Refuses a name that comes in two cuts.
  if (!named.empty()) ChooseWeights(manifest, named);
  for (const Cut& cut : cuts) {
    const std::vector<std::string> names = ChooseWeights(manifest, cut.names);
    const size_t together = FLAGS_each ? 1 : names.size();
    for (size_t i = 0; i < names.size(); i += together) {
      PruneWeights(scope, {&names[i], together}, cut.ratio);
    }
    for (const std::string& name : names) {
      if (cut.ratio == 1 || CountKept(scope.Get(name).parameter()).kept > 0) continue;
      Note(StrCat("Warning: ", Quoted{name},
                  " has no weights left, so nothing passes through it; give it a lower ratio of "
                  "its own, or leave it out of --params."));
    }
  }
}

void PrintResult(const proto::Manifest& manifest, bool of_weights, const Removals& removals) {
  std::vector<std::vector<std::string>> lines = {
      {"parameter", "weights", "nonzeros", "pruned", "stored"}};
  JsonObject params;
  for (const proto::SavedParameter& saved : manifest.parameter()) {
    const int64_t size = checkpoint::ShapeOf(saved).elements();
    const auto nonzeros = static_cast<int64_t>(saved.nonzeros());
    const double percent = 100 * MaskCount{size, nonzeros}.PrunedShare();
    lines.push_back({Printable(saved.name()), Grouped(size), Grouped(nonzeros),
                     Fixed(percent, 1) + "%", saved.has_pattern() ? "compact" : "dense"});
    params.Add(saved.name(), JsonObject()
                                 .Add("size", size)
                                 .Add("nonzeros", nonzeros)
                                 .Add("compact", saved.has_pattern()));
  }
  if (FLAGS_json) return Print(RemovalsJson(removals).Add("params", params).Line());
  Print((of_weights ? FormatColumns(lines) : "") + RemovalsText(removals));
}

void ChangeModel(const std::string& path) {
  RefuseGiven(ReadingFiles({"data", "holdout", "batch_size", "place"}), "needs --sensitivity");
  const std::vector<Cut> cuts = CutFlags();
  const std::optional<RowLimits> limits = RowFlags();
  Require(!cuts.empty() || limits || FLAGS_compact,
          "`prune` needs --ratio, --compact, --min_count, --min_magnitude, --max_rows or "
          "--sensitivity");
  const ModelEdit edit = SafeEdit(path);
  Removals removals;
  const auto change = [&](proto::Manifest& manifest, Scope& scope) {
    Require(FLAGS_min_count == 0 || !manifest.serving(), path,
            " is a serving export, which has no counts for --min_count; prune the model that it "
            "came from, and export again");
    ApplyCuts(cuts, manifest, scope);
    if (FLAGS_compact) NoteCompaction(CompactParameters(manifest, scope), !manifest.serving());
    if (!limits) return;
    for (const std::string& name : ChooseTables(scope, FLAGS_table)) {
      removals.emplace_back(name, PruneRows(scope.Get(name).table(), *limits));
    }
  };
  const SaveResult saved = EditModel(LocalFileSystem(), edit, change);
  Note("Saved " + SaveText(saved));
  PrintResult(SavedModel(LocalFileSystem(), edit.to).manifest(), !cuts.empty() || FLAGS_compact,
              removals);
}

void Prune(const Operands& operands) {
  if (!WasGiven("sensitivity")) return ChangeModel(operands[0]);
  RefuseGiven({"ratio", "each", "compact", "min_count", "min_magnitude", "max_rows", "table", "out",
               "keep", "deltas", "overwrite"},
              "cannot be given with --sensitivity, which changes nothing");
  Require(WasGiven("data"), "--sensitivity needs --data=FILES");
  std::vector<double> ratios;
  for (const std::string& ratio : Split(FLAGS_sensitivity, ',')) {
    ratios.push_back(ParseNumber("a ratio of --sensitivity", Trim(ratio), 1));
  }
  PrintSensitivity(operands[0], ParamsFlag(), ratios);
}

HEDGEROW_COMMAND(Group::kModels, "prune", {"MODEL"},
                 "Remove a model's smallest weights or rows, or measure what that would cost.",
                 "prune deepfm.model --ratio=0.9 --out=pruned.model", {},
                 Editing(ReadingFiles({"ratio", "params", "each", "compact", "min_count",
                                       "min_magnitude", "max_rows", "sensitivity", "data",
                                       "holdout", "batch_size", "place", "plugin"})),
                 &Prune);

}  // namespace
}  // namespace hedgerow::cli
