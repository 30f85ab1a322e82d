// The job `prune`.
#include <filesystem>

#include "framework/checkpoint/parameter_file.h"
#include "framework/pruning/mask.h"
#include "jobs/editing/pruning.h"
#include "jobs/editing/variables.h"
#include "jobs/inspection/save_text.h"
#include "jobs/interface/jobs.h"
#include "jobs/monitor/output_paths.h"
#include "jobs/sensitivity.h"
#include "jobs/setup/pruning_notes.h"

namespace hedgerow::jobs {
namespace {

// Parameters that share a threshold. No names stand for all weights.
struct Cut {
  std::vector<std::string> names;
  double ratio;
};

std::vector<Cut> CutsOf(const PruneOptions& options) {
  if (options.ratio) {
    Require(options.ratios.empty(), "--ratio is one number, or one for each parameter, not both");
    return {{options.params, *options.ratio}};
  }
  RefuseGiven(
      {{"params", !options.params.empty()}, {"each", options.each}},
      options.ratios.empty() ? "needs --ratio" : "has no use when --ratio names the parameters");
  std::vector<Cut> cuts;
  cuts.reserve(options.ratios.size());
  for (const auto& [name, ratio] : options.ratios) cuts.push_back({{name}, ratio});
  return cuts;
}

std::optional<RowLimits> RowLimitsOf(const PruneOptions& options) {
  if (!options.min_count && !options.min_magnitude && !options.max_rows) {
    Require(options.edit.table.empty(), "--table needs --min_count, --min_magnitude or --max_rows");
    return std::nullopt;
  }
  RowLimits limits{.min_count = options.min_count.value_or(0)};
  if (options.min_magnitude) limits.min_magnitude = *options.min_magnitude;
  limits.max_rows = options.max_rows;
  return limits;
}

void ApplyCuts(Job& job, const std::vector<Cut>& cuts, bool each, const proto::Manifest& manifest,
               Scope& scope) {
  for (const Cut& cut : cuts) {
    const std::vector<std::string> names = ChooseWeights(manifest, cut.names);
    const size_t together = each ? 1 : names.size();
    for (size_t i = 0; i < names.size(); i += together) {
      PruneWeights(scope, {&names[i], together}, cut.ratio);
    }
    for (const std::string& name : names) {
      if (cut.ratio == 1 || CountKept(scope.Get(name).parameter()).kept > 0) continue;
      job.Warn(
          StrCat("Warning: ", Quoted{name},
                 " has no weights left, so nothing passes through it; give it a lower ratio of "
                 "its own, or leave it out of --params."));
    }
  }
}

Report ResultOf(const proto::Manifest& manifest, bool of_weights, const Removals& removals) {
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
  return {(of_weights ? FormatColumns(lines) : "") + RemovalsText(removals),
          RemovalsJson(removals).Add("params", params).Line()};
}

void ChangeModel(Job& job, const std::string& path, const PruneOptions& options) {
  RefuseGiven({{"data", options.data.has_value()},
               {"holdout", options.holdout.has_value()},
               {"batch_size", job.run().batch_size.has_value()},
               {"place", !job.run().place.empty()}},
              "needs --sensitivity");
  const std::vector<Cut> cuts = CutsOf(options);
  const std::optional<RowLimits> limits = RowLimitsOf(options);
  Require(!cuts.empty() || limits || options.compact,
          "`prune` needs --ratio, --compact, --min_count, --min_magnitude, --max_rows or "
          "--sensitivity");
  // Pruning cannot be undone, so the user must say where the result goes.
  const std::string& out = options.edit.out;
  Require(!out.empty(), "`prune` needs --out=MODEL");
  std::error_code ignored;
  if (!std::filesystem::equivalent(path, out, ignored)) RequireApart(path, out);
  Removals removals;
  const auto change = [&](proto::Manifest& manifest, Scope& scope) {
    Require(options.min_count.value_or(0) == 0 || !manifest.serving(), path,
            " is a serving export, which has no counts for --min_count; prune the model that it "
            "came from, and export again");
    ApplyCuts(job, cuts, options.each, manifest, scope);
    if (options.compact) {
      WarnOfCompaction(job, CompactParameters(manifest, scope), !manifest.serving());
    }
    if (!limits) return;
    for (const std::string& name : ChooseTables(scope, options.edit.table)) {
      removals.emplace_back(name, PruneRows(scope.Get(name).table(), *limits));
    }
  };
  job.Say("Saved " + SaveText(EditModel(LocalFileSystem(),
                                        {path, out, job.Saving(options.edit.save)}, change)));
  job.Emit(ResultOf(SavedModel(LocalFileSystem(), out).manifest(), !cuts.empty() || options.compact,
                    removals));
}

}  // namespace

Report Prune(const std::string& model, const PruneOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    if (options.sensitivity.empty()) return ChangeModel(job, model, options);
    const EditOptions& edit = options.edit;
    RefuseGiven({{"ratio", options.ratio || !options.ratios.empty()},
                 {"each", options.each},
                 {"compact", options.compact},
                 {"min_count", options.min_count.has_value()},
                 {"min_magnitude", options.min_magnitude.has_value()},
                 {"max_rows", options.max_rows.has_value()},
                 {"table", !edit.table.empty()},
                 {"out", !edit.out.empty()},
                 {"keep", edit.save.keep.has_value()},
                 {"deltas", edit.save.deltas > 0},
                 {"overwrite", edit.save.overwrite}},
                "cannot be given with --sensitivity, which changes nothing");
    MeasureSensitivity(job, model, options);
  });
}

}  // namespace hedgerow::jobs
