#include "tools/cli/setup.h"

#include <gflags/gflags.h>

#include "executor/passes/placement.h"
#include "executor/program/program_io.h"
#include "executor/program/shipped_models.h"
#include "framework/base/error.h"
#include "jobs/export/compaction.h"
#include "jobs/setup/model_setup.h"
#include "tools/cli/flags.h"
#include "tools/cli/gpu_flags.h"
#include "tools/cli/open_model.h"
#include "tools/cli/ranks.h"

DEFINE_string(precision, "",
              "NAME: For an export's tables fp32, fp16 or int8, by default as the folder has them; "
              "for legacy files fp32 (default) or fp64.");

namespace hedgerow::cli {
Program ReadProgramFile(const std::string& path) {
  return ReadProgram(LocalFileSystem(), FindProgramFile(path), RepeatedFlag("set"));
}

CompileOptions CompileFlags(const Program* follow) {
  CompileOptions options{
      .disabled_passes = SplitNames(FLAGS_disable_passes), .gpu = GpuFlags(), .cluster = &Ranks()};
  options.place = WithContext("--place", [] { return Place::Parse(FLAGS_place); });
  if (follow != nullptr && !WasGiven("place") && AsksForGpu(*follow)) options.place.reset();
  if (options.place == Place()) RefuseGpuFlags();
  return options;
}

CompileOptions ScoringFlags(const SavedModel& saved) {
  CompileOptions options = CompileFlags();
  options.densities = DensitiesOf(saved.manifest());
  return options;
}

CompileOptions ResumeFlags(const Program& program, const std::optional<SavedModel>& saved) {
  CompileOptions options = CompileFlags(&program);
  if (const std::optional<SavedModel> source = OpenModel(FLAGS_warm_start)) {
    options.densities = DensitiesOf(source->manifest());
  }
  if (saved) KeepSparsity(saved->manifest(), options);
  return options;
}

checkpoint::FolderOptions FolderFlags() {
  return {WasGiven("keep") ? std::optional(FLAGS_keep) : std::nullopt, FLAGS_overwrite};
}

SaveOptions SaveFlags() { return {FolderFlags().keep, FLAGS_deltas, &Ranks(), FLAGS_overwrite}; }

std::optional<RowPrecision> PrecisionFlag() {
  if (!WasGiven("precision")) return std::nullopt;
  return WithContext("--precision", [] { return ParseRowPrecision(FLAGS_precision); });
}

std::vector<std::string> SplitNames(const std::string& list) {
  std::vector<std::string> names;
  for (const std::string& name : Split(list, ',')) {
    if (!Trim(name).empty()) names.emplace_back(Trim(name));
  }
  return names;
}

}  // namespace hedgerow::cli
