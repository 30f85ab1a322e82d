#include "jobs/setup/model_settings.h"

#include <algorithm>
#include <set>

#include "executor/program/program_io.h"
#include "executor/program/program_proto.h"
#include "framework/base/error.h"
#include "jobs/logs/trained_files.h"

namespace hedgerow {
namespace {

// So that equal models have equal bytes.
void DropEmptySettings(proto::Manifest& manifest) {
  if (manifest.settings().ByteSizeLong() == 0) manifest.clear_settings();
}

}  // namespace

Program SavedProgram(const proto::Manifest& saved, const std::string& path,
                     const std::vector<std::string>& overrides, bool may_train) {
  for (const std::string& assignment : overrides) {
    const std::string field = assignment.substr(0, assignment.find('='));
    const auto has = [&](const char* part) { return field.contains(part); };
    Require(!has(".param") || has(".param.sparse") || (may_train && has(".param.optimizer")),
            "--set=", Quoted{assignment},
            ": scoring takes parameters as they were saved; only `train` and `run` change them");
  }
  Program program = ProgramOf(saved.program(), path, overrides);
  for (const OpDesc& op : program.ops) {
    Require(Operators().Find(op.type) != nullptr, op.Context(),
            ": it is not built in; give the --plugin that the model was trained with");
  }
  return program;
}

void KeepHistory(const proto::Manifest& saved, proto::Manifest& next) {
  *next.mutable_day_done() = saved.day_done();
  *next.mutable_log() = saved.log();
  *next.mutable_recent_day() = saved.recent_day();
  *next.mutable_begun_log() = saved.begun_log();
  if (saved.has_lineage()) next.set_lineage(saved.lineage());
  if (saved.has_days()) next.set_days(saved.days());
  if (saved.has_last_export()) *next.mutable_last_export() = saved.last_export();
  if (saved.has_settings()) *next.mutable_settings() = saved.settings();
  if (saved.position().holdout() > 0 && !saved.position().ends_on_all())
    Choose({.holdout = saved.position().holdout()}, next);
  if (saved.log().empty() && saved.step() > 0 && !saved.has_position()) next.add_log();
}

void InheritHistory(const proto::Manifest& donor, bool in_place, proto::Manifest& next) {
  KeepHistory(donor, next);
  next.clear_last_export();
  next.clear_recent_day();
  if (donor.serving()) {
    next.clear_days();
    next.clear_lineage();
  }
  if (donor.has_position()) GiveUpRun(next);
  if (in_place) return;
  const double holdout = next.settings().holdout();
  next.clear_settings();
  Choose({.holdout = holdout}, next);
}

void RequireNoOpenDay(const proto::Manifest& saved, const std::string& path) {
  Require(!saved.has_open_day(), path,
          " is in the middle of a day; let `daily` finish it, or undo it with `hedgerow rollback "
          "--day`");
}

std::string PathOfOverride(std::string_view assignment) {
  return std::string(Trim(assignment.substr(0, assignment.find('='))));
}

// An earlier one stays even if its path comes again, as those after it may build on it.
std::vector<std::string> JoinOverrides(std::vector<std::string> before,
                                       const std::vector<std::string>& now) {
  while (!before.empty() &&
         std::ranges::contains(now, PathOfOverride(before.back()), PathOfOverride)) {
    before.pop_back();
  }
  before.append_range(now);
  return before;
}

void SetProgram(const Program& program, proto::Manifest& manifest) {
  *manifest.mutable_program() = ToProto(program);
  if (program.overrides.empty()) return;
  proto::Settings& settings = *manifest.mutable_settings();
  if (settings.set().empty()) *settings.mutable_plain_program() = *program.plain;
  const std::vector<std::string> all =
      JoinOverrides({settings.set().begin(), settings.set().end()}, program.overrides);
  settings.mutable_set()->Assign(all.begin(), all.end());
}

void ForgetOverrides(proto::Manifest& manifest) {
  manifest.mutable_settings()->clear_set();
  manifest.mutable_settings()->clear_plain_program();
  DropEmptySettings(manifest);
}

std::vector<std::string> ProgramChanges(const proto::ProgramDesc& before,
                                        const proto::ProgramDesc& now) {
  const std::vector<std::string> old_lines = Split(PrintProgram(before), '\n');
  const std::vector<std::string> new_lines = Split(PrintProgram(now), '\n');
  std::vector<std::string> changes;
  const auto add = [&](const char* sign, const auto& lines, const auto& other_lines) {
    const std::set<std::string> others(other_lines.begin(), other_lines.end());
    for (const std::string& line : lines) {
      if (!others.contains(line)) changes.push_back(sign + line);
    }
  };
  add("- ", old_lines, new_lines);
  add("+ ", new_lines, old_lines);
  return changes;
}

void Choose(const ReadingChoices& choices, proto::Manifest& manifest) {
  proto::Settings& settings = *manifest.mutable_settings();
  if (choices.holdout) settings.set_holdout(*choices.holdout);
  if (choices.holdout == 0) settings.clear_holdout();
  if (choices.batch_size) settings.set_batch_size(*choices.batch_size);
  if (!choices.stop_on.empty()) settings.set_stop_on(choices.stop_on);
  if (choices.batch_size == Dataset().batch_size && manifest.program().train().schedule().empty())
    settings.clear_batch_size();
  if (choices.shuffle_buffer) settings.set_shuffle_buffer(*choices.shuffle_buffer);
  DropEmptySettings(manifest);
}

void ApplySettings(const proto::Settings& settings, const Program& program, Dataset& source) {
  Require(settings.holdout() >= 0 && settings.holdout() < 1 && settings.shuffle_buffer() >= 0,
          "the model's settings have an impossible shuffle buffer or held-out share");
  source.batch_size = settings.has_batch_size() ? settings.batch_size() : Dataset().batch_size;
  const int64_t of_program = program.data ? program.data->shuffle_buffer : 0;
  source.sampling = {
      .shuffle_buffer = settings.has_shuffle_buffer() ? settings.shuffle_buffer() : of_program,
      .holdout = settings.holdout()};
}

Readers ReadersOf(const Dataset& source) {
  Readers readers;
  if (source.in_memory()) return readers;
  for (const DataFile& file : source.files) {
    readers &= source.file_system->Stat(file.path == kStandardInputPath ? "/dev/stdin" : file.path)
                   .readers;
  }
  return readers;
}

}  // namespace hedgerow
