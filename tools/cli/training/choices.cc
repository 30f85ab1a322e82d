#include "tools/cli/training/choices.h"

#include <gflags/gflags.h>

#include <algorithm>

#include "executor/program/program_io.h"
#include "executor/program/shipped_models.h"
#include "framework/base/error.h"
#include "jobs/setup/model_settings.h"
#include "tools/cli/flags.h"
#include "tools/cli/open_data.h"
#include "tools/cli/open_model.h"
#include "tools/cli/output.h"
#include "tools/cli/training/position.h"

DEFINE_string(unset, "", "PATH: Forget an earlier --set of this path. Repeatable.");
DEFINE_int64(
    shuffle_buffer, 0,
    "N: Shuffle through a buffer of N examples, or with 0 not at all, whatever the program says.");

namespace hedgerow::cli {
namespace {

using Overrides = std::vector<std::string>;

// A shipped model may have been improved since. Only the name of another one means that other.
bool MeansStoredProgram(const std::string& name_or_path, const proto::Manifest& resumed) {
  if (FindProgramFile(name_or_path) == name_or_path) return false;
  const std::string& stored = resumed.program().name();
  return stored == name_or_path || !std::ranges::binary_search(ShippedModels(), stored);
}

Overrides WithoutUnset(Overrides overrides) {
  for (const std::string& path : RepeatedFlag("unset")) {
    const auto has_path = [&](const std::string& one) { return PathOfOverride(one) == path; };
    if (std::erase_if(overrides, has_path) == 0) {
      Note(StrCat("The model has no --set of ", Quoted{path}, " to forget."));
    }
  }
  return overrides;
}

// A new program may lack what an override names, or be whole only with this run's.
Overrides ThoseThatFit(const std::string& file, const Overrides& overrides) {
  const auto fits = [&](const Overrides& some) {
    try {
      ReadProgram(LocalFileSystem(), file, JoinOverrides(some, RepeatedFlag("set")));
      return true;
    } catch (const InputError&) {
      return false;
    }
  };
  if (overrides.empty() || fits(overrides) || !fits({})) return overrides;
  Overrides fitting;
  for (const std::string& assignment : overrides) {
    fitting.push_back(assignment);
    if (fits(fitting)) continue;
    fitting.pop_back();
    Note(StrCat("Dropped --set=", Printable(assignment), ", which does not fit this program."));
  }
  return fitting;
}

Program ChooseProgram(const std::string& name_or_path, const proto::Manifest* resumed,
                      proto::Manifest& manifest) {
  const Overrides& given = RepeatedFlag("set");
  const proto::Settings before = manifest.settings();
  Overrides kept = WithoutUnset({before.set().begin(), before.set().end()});
  const bool is_stored = resumed != nullptr && MeansStoredProgram(name_or_path, *resumed);
  if (is_stored && resumed->program().name() != name_or_path) {
    Note(StrCat("The model goes on with its own program, ", Quoted{resumed->program().name()},
                "; --warm_start would take the shipped ", Quoted{name_or_path}, "."));
  }
  // Edits such as compacting change the stored program, and no override shows them.
  if (is_stored && std::ssize(kept) == before.set_size()) {
    return ProgramOf(resumed->program(), name_or_path, given);
  }
  ForgetOverrides(manifest);
  if (is_stored) return ProgramOf(before.plain_program(), name_or_path, JoinOverrides(kept, given));
  const std::string file = FindProgramFile(name_or_path);
  return ReadProgram(LocalFileSystem(), file, JoinOverrides(ThoseThatFit(file, kept), given));
}

void NoteKept(const proto::Settings& settings) {
  std::vector<std::string> flags;
  for (const std::string& assignment : settings.set()) {
    if (std::ranges::count(RepeatedFlag("set"), PathOfOverride(assignment), PathOfOverride) == 0) {
      flags.push_back("--set=" + Printable(assignment));
    }
  }
  const auto add = [&](const char* flag, bool is_set, auto value) {
    if (is_set && !WasGiven(flag)) flags.push_back(StrCat("--", flag, "=", value));
  };
  add("holdout", settings.has_holdout(), settings.holdout());
  add("batch_size", settings.has_batch_size(), settings.batch_size());
  add("shuffle_buffer", settings.has_shuffle_buffer(), settings.shuffle_buffer());
  if (!flags.empty()) Note("Kept from the model: " + Join(flags, " "));
}

void NoteChanges(const proto::Manifest& former, const proto::Manifest& now) {
  const std::vector<std::string> lines = ProgramChanges(former.program(), now.program());
  if (!lines.empty()) Note("The program has changed:\n  " + Join(lines, "\n  "));
  const auto note = [](const char* flag, auto before, auto after) {
    if (WasGiven(flag) && before != after)
      Note(StrCat("--", flag, " was ", before, ", and is now ", after, "."));
  };
  const proto::Settings& settings = former.settings();
  note("holdout", settings.holdout(), now.settings().holdout());
  if (settings.has_batch_size()) note("batch_size", settings.batch_size(), FLAGS_batch_size);
  if (settings.has_shuffle_buffer()) {
    note("shuffle_buffer", settings.shuffle_buffer(), FLAGS_shuffle_buffer);
  }
}

}  // namespace

SavedModel OpenResumed(const std::string& folder) {
  FileSystem& files = LocalFileSystem();
  if (std::optional<SavedModel> draft = SavedModel::Draft(files, folder)) {
    const std::vector<DataFile> listed =
        WithContext("--train", [&] { return ListDataFiles(files, FLAGS_train); });
    const std::vector<uint64_t> now = Fingerprints(files, listed);
    const auto& before = draft->manifest().position().file();
    const auto is_listed = [&](uint64_t file) { return std::ranges::count(now, file) > 0; };
    if (before.empty() == now.empty() && std::ranges::all_of(before, is_listed)) {
      Note(StrCat("Resuming the run that was cut short beside the model of ", Printable(folder),
                  "."));
      RequireSameModel(*draft);
      return std::move(*draft);
    }
    Note(StrCat("Resuming the finished model of ", Printable(folder),
                ", as the run that was cut short there had other files."));
  }
  SavedModel head(files, folder);
  RequireSameModel(head);
  return head;
}

Program ChooseProgramAndSettings(const std::string& name_or_path, const proto::Manifest* resumed,
                                 const proto::Manifest* donor, proto::Manifest& manifest) {
  Program program = ChooseProgram(name_or_path, resumed, manifest);
  SetProgram(program, manifest);
  const auto if_given = [](const char* flag, int64_t value) {
    return WasGiven(flag) ? std::optional(value) : std::nullopt;
  };
  Choose({HoldoutFlag(), if_given("batch_size", FLAGS_batch_size),
          if_given("shuffle_buffer", FLAGS_shuffle_buffer)},
         manifest);
  NoteKept(manifest.settings());
  if (resumed != nullptr) {
    NoteChanges(*resumed, manifest);
  } else if (donor != nullptr && donor->program().name() == program.name) {
    NoteChanges(*donor, manifest);
  }
  return program;
}

}  // namespace hedgerow::cli
