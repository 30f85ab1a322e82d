#include "jobs/training/resuming.h"

#include <algorithm>

#include "executor/program/program_io.h"
#include "executor/program/shipped_models.h"
#include "jobs/metrics/patience.h"
#include "jobs/setup/model_settings.h"
#include "jobs/setup/open_data.h"

namespace hedgerow::jobs {
namespace {

// A shipped model may have been improved since, so its name stands for the stored program, unless
// that is another shipped model.
bool MeansStoredProgram(const Job& job, const ProgramChoice& choice, const std::string& stored) {
  if (choice.is_stored) return true;
  if (choice.name.empty() || FindProgramFile(choice.name) == choice.name) return false;
  if (stored == choice.name) return true;
  if (std::ranges::binary_search(ShippedModels(), stored)) return false;
  job.Say(StrCat("The model goes on with its own program, ", Quoted{stored},
                 "; --warm_start would take the shipped ", Quoted{choice.name}, "."));
  return true;
}

// A new program may lack what an override names, or be valid only with this run's overrides.
Overrides ThoseThatFit(Job& job, const ProgramChoice& choice, const Overrides& overrides) {
  const auto fits = [&](const Overrides& some) {
    try {
      choice.Read(JoinOverrides(some, choice.set));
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
    job.Warn(StrCat("Dropped --set=", Printable(assignment), ", which does not fit this program."));
  }
  return fitting;
}

Program ChooseProgram(Job& job, const ProgramChoice& choice, const Names& unset,
                      const proto::Manifest* resumed, proto::Manifest& manifest) {
  const proto::Settings before = manifest.settings();
  Overrides kept(before.set().begin(), before.set().end());
  for (const std::string& path : unset) {
    if (std::erase_if(kept, [&](const auto& one) { return PathOfOverride(one) == path; }) == 0) {
      job.Warn(StrCat("The model has no --set of ", Quoted{path}, " to forget."));
    }
  }
  const bool is_stored =
      resumed != nullptr && MeansStoredProgram(job, choice, resumed->program().name());
  // Edits such as compacting change the stored program, and no override shows them.
  if (is_stored && std::ssize(kept) == before.set_size()) {
    return ProgramOf(resumed->program(), choice.name, choice.set);
  }
  ForgetOverrides(manifest);
  if (is_stored) {
    return ProgramOf(before.plain_program(), choice.name, JoinOverrides(kept, choice.set));
  }
  return choice.Read(JoinOverrides(ThoseThatFit(job, choice, kept), choice.set));
}

void SayWhatIsKept(const Job& job, const Overrides& given, const ReadingChoices& choices,
                   const proto::Settings& settings) {
  std::vector<std::string> kept;
  for (const std::string& assignment : settings.set()) {
    if (!std::ranges::contains(given, PathOfOverride(assignment), PathOfOverride)) {
      kept.push_back("--set=" + Printable(assignment));
    }
  }
  const auto add = [&](const char* name, bool is_kept, const auto& value) {
    if (is_kept) kept.push_back(StrCat("--", name, "=", value));
  };
  add("holdout", settings.has_holdout() && !choices.holdout, settings.holdout());
  add("batch_size", settings.has_batch_size() && !choices.batch_size, settings.batch_size());
  add("shuffle_buffer", settings.has_shuffle_buffer() && !choices.shuffle_buffer,
      settings.shuffle_buffer());
  add("stop_on", settings.has_stop_on() && choices.stop_on.empty(), settings.stop_on());
  if (!kept.empty()) job.Say("Kept from the model: " + Join(kept, " "));
}

void SayWhatChanges(const Job& job, const ReadingChoices& choices, const proto::Manifest& former,
                    const proto::Manifest& now) {
  const std::vector<std::string> lines = ProgramChanges(former.program(), now.program());
  if (!lines.empty()) job.Say("The program has changed:\n  " + Join(lines, "\n  "));
  const auto say = [&](const char* name, auto before, auto after) {
    if (!after || before == after) return;
    job.Say(StrCat("--", name, " was ", before, ", and is now ", *after, "."));
  };
  const proto::Settings& settings = former.settings();
  say("holdout", settings.holdout(), choices.holdout);
  if (settings.has_batch_size()) say("batch_size", settings.batch_size(), choices.batch_size);
  if (settings.has_shuffle_buffer()) {
    say("shuffle_buffer", settings.shuffle_buffer(), choices.shuffle_buffer);
  }
}

// A position means nothing among other examples, or in another order of them.
void AdoptSampling(const TrainOptions& options, const proto::Position& saved, const EpochPlan& plan,
                   Sampling& sampling) {
  Require(saved.shuffle_buffer() >= 0 && saved.holdout() >= 0 && saved.holdout() < 1,
          "the resumed model's position has an impossible shuffle buffer or held-out share");
  const auto require_same = [](const char* what, bool asked, auto now, auto before) {
    Require(!asked || now == before, what, " is ", now,
            ", but the resumed run is unfinished and had ", before,
            "; finish it, or take its weights with --warm_start");
  };
  require_same("the shuffle buffer", options.shuffle_buffer.has_value(), sampling.shuffle_buffer,
               saved.shuffle_buffer());
  require_same("--holdout", options.holdout.has_value(), sampling.holdout, saved.holdout());
  require_same("--day_per_file", saved.shuffle_buffer() > 0, plan.day_per_file,
               saved.day_per_file());
  sampling.shuffle_buffer = saved.shuffle_buffer();
  sampling.holdout = saved.holdout();
}

}  // namespace

SavedModel OpenResumed(const Job& job, const std::string& folder, const Data& data) {
  if (std::optional<SavedModel> draft = SavedModel::Draft(LocalFileSystem(), folder)) {
    std::vector<uint64_t> now;
    if (const Files* files = data.files()) {
      now = Fingerprints({.files = ListPaths("--train", files->paths), .schema = {}});
    }
    const auto& before = draft->manifest().position().file();
    const auto is_listed = [&](uint64_t file) { return std::ranges::contains(now, file); };
    if (before.empty() == now.empty() && std::ranges::all_of(before, is_listed)) {
      job.Say(StrCat("Resuming the run that was cut short beside the model of ", Printable(folder),
                     "."));
      RequireSameModel(job, draft->manifest());
      return std::move(*draft);
    }
    job.Say(StrCat("Resuming the finished model of ", Printable(folder),
                   ", as the run that was cut short there had other files."));
  }
  return OpenModel(job, folder).value();
}

Program ChooseProgramAndSettings(Job& job, const ProgramChoice& choice, const TrainOptions& options,
                                 const proto::Manifest* resumed, const proto::Manifest* donor,
                                 proto::Manifest& manifest) {
  Program program = ChooseProgram(job, choice, options.unset, resumed, manifest);
  SetProgram(program, manifest);
  const ReadingChoices choices{options.holdout, job.run().batch_size, options.shuffle_buffer,
                               options.stop_on};
  if (!options.stop_on.empty()) WithContext("--stop_on", [&] { MetricNamed(options.stop_on); });
  Choose(choices, manifest);
  SayWhatIsKept(job, choice.set, choices, manifest.settings());
  if (resumed != nullptr) {
    SayWhatChanges(job, choices, *resumed, manifest);
  } else if (donor != nullptr && donor->program().name() == program.name) {
    SayWhatChanges(job, choices, *donor, manifest);
  }
  return program;
}

bool HasPosition(const Dataset& data) {
  return !data.in_memory() && FindStream(data.files) == nullptr;
}

std::vector<uint64_t> Fingerprints(const Dataset& data) {
  std::vector<uint64_t> fingerprints;
  if (!HasPosition(data)) return fingerprints;
  for (const DataFile& file : data.files) {
    fingerprints.push_back(Fingerprint(*data.file_system, file));
  }
  return fingerprints;
}

proto::Position DescribeRun(const Dataset& data, const EpochPlan& plan, int64_t patience) {
  proto::Position position;
  for (const uint64_t file : Fingerprints(data)) position.add_file(file);
  position.set_epochs(plan.epochs);
  position.set_batch_size(data.batch_size);
  position.set_day_per_file(plan.day_per_file);
  position.set_end_day(plan.end_day);
  const Sampling& sampling = data.sampling;
  if (sampling.shuffle_buffer > 0) position.set_shuffle_buffer(sampling.shuffle_buffer);
  if (sampling.holdout > 0) position.set_holdout(sampling.holdout);
  if (patience > 0) position.set_patience(patience);
  return position;
}

proto::Position WithPlace(proto::Position run, const TrainProgress& progress) {
  run.set_epoch(progress.epoch);
  run.set_file_index(progress.position.file);
  run.set_examples(progress.position.examples);
  run.set_shuffle_seed(progress.position.shuffle_seed);
  return run;
}

void AdoptPosition(const Job& job, const TrainOptions& options, const proto::Position& saved,
                   Dataset& data, EpochPlan& plan, int64_t& patience) {
  Require(saved.epoch() >= 0 && saved.epoch() < saved.epochs() && saved.examples() >= 0 &&
              saved.patience() >= 0 && saved.file_index() >= 0 &&
              saved.file_index() <= saved.file_size(),
          "the resumed model's position is not one in its files");
  plan.epochs = options.epochs.value_or(saved.epochs());
  data.batch_size = job.run().batch_size.value_or(saved.batch_size());
  if (!options.day_per_file) plan.day_per_file |= saved.day_per_file();
  if (!options.end_day) plan.end_day |= saved.end_day();
  patience = options.patience.value_or(saved.patience());
  Require(plan.epochs > saved.epoch(), "--epochs is ", plan.epochs,
          ", but the resumed run is in epoch ", saved.epoch() + 1);
  plan.first_epoch = saved.epoch();
  AdoptSampling(options, saved, plan, data.sampling);
  data.start = {saved.file_index(), saved.examples(), saved.shuffle_seed()};
  job.Say(StrCat("Carrying on in epoch ", saved.epoch() + 1, " of ", plan.epochs, ", after ",
                 Grouped(saved.examples()),
                 saved.shuffle_buffer() > 0
                     ? " shuffled examples"
                     : StrCat(" examples of file ", saved.file_index() + 1)));
}

}  // namespace hedgerow::jobs
