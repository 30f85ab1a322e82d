#include "jobs/training/schedule.h"

#include <algorithm>

#include "data/formats/format.h"
#include "data/schema/label_survey.h"
#include "jobs/logs/trained_files.h"
#include "jobs/setup/model_settings.h"
#include "jobs/setup/open_data.h"
#include "jobs/text/plain_text.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::jobs {
namespace {

// It stops at `enough`. A stream counts as that many.
int64_t CountRecords(const Dataset& data, int64_t enough) {
  FileOptions quiet = data.options;
  quiet.note = nullptr;
  const ColumnIndex none;
  int64_t count = 0;
  for (DataFile file : data.files) {
    if (count == enough || !file.size) return enough;
    file.meter = nullptr;
    try {
      const auto reader = MakeSource(*data.file_system, file)->Open({data.schema, none, quiet});
      while (count < enough && ReadRecord(*reader)) ++count;
    } catch (const InputError&) {
      // Training meets the fault too, and in its proper place.
      break;
    }
  }
  return count;
}

bool IsStream(const std::optional<Data>& data) {
  return data && data->files() != nullptr &&
         FindStream(ListPaths("--eval", data->files()->paths)) != nullptr;
}

void ChooseEpochs(const ScheduleDesc& own, const Dataset& data, const TrainOptions& options,
                  const proto::Manifest& manifest, bool carries_on, Schedule& chosen) {
  const int64_t most = options.epochs.value_or(std::max<int64_t>(own.epochs, 1));
  const int64_t patience = options.patience.value_or(own.patience);
  const double kept_holdout = manifest.settings().holdout();
  const bool is_given = options.eval ? !IsStream(options.eval) : kept_holdout > 0;
  const bool is_open = !options.eval && !options.holdout && kept_holdout == 0 &&
                       (!carries_on || manifest.position().ends_on_all());
  if (is_open && own.holdout > 0 && patience > 0 && (most > 1 || carries_on)) {
    if (!carries_on && HasHadAny(data, manifest)) {
      return data.options.Note(StrCat(
          "The model has been trained on this data, so none of it can tell when to stop. It gets ",
          chosen.epochs == 1 ? "one more epoch." : "all of its --epochs."));
    }
    chosen.holdout = own.holdout;
  }
  const bool validates = is_given || chosen.holdout > 0;
  if (validates && most > 1) chosen.patience = patience;
  // With nothing to tell when to stop, the most epochs would overfit.
  chosen.epochs = validates || options.epochs || own.patience == 0 ? most : own.patience;
}

}  // namespace

Schedule ChooseSchedule(const Program& program, const Dataset& data, const TrainOptions& options,
                        const proto::Manifest& manifest, bool is_daily, bool carries_on) {
  Schedule chosen{.epochs = options.epochs.value_or(1), .patience = options.patience.value_or(0)};
  if (!program.train) return chosen;
  std::vector<ScheduleDesc> all = program.train->schedules;
  if (options.patience.value_or(carries_on ? manifest.position().patience() : 0) == 0)
    std::erase_if(all, [](const ScheduleDesc& schedule) { return schedule.with_patience; });
  if (all.empty()) return chosen;
  const int64_t examples = CountRecords(data, all.back().from_examples);
  const auto past = std::ranges::upper_bound(all, examples, {}, &ScheduleDesc::from_examples);
  if (past == all.begin()) return chosen;
  const ScheduleDesc& own = *std::prev(past);
  const proto::Settings& settings = manifest.settings();
  if (own.batch_size > 0 && !settings.has_batch_size()) chosen.batch_size = own.batch_size;
  for (const std::string& assignment : own.set) {
    if (!std::ranges::contains(settings.set(), PathOfOverride(assignment), PathOfOverride))
      chosen.set.push_back(assignment);
  }
  if (is_daily) return chosen;
  if (FindStream(data.files) != nullptr) {
    if (all.front().epochs > 1) {
      data.options.Note(
          "Warning: a stream gets only one epoch. On a small table, a file gives a far better "
          "model.");
    }
    return chosen;
  }

  ChooseEpochs(own, data, options, manifest, carries_on, chosen);
  const int64_t epochs =
      carries_on && !options.epochs ? manifest.position().epochs() : chosen.epochs;
  if (own.anneal_epochs > 0 && epochs > 1 && program.train->anneal_steps == 0) {
    const int64_t batch_size = chosen.batch_size.value_or(
        settings.has_batch_size() ? settings.batch_size() : data.batch_size);
    const int64_t batches =
        cpu::BlockCount(CountRecords(data, INT64_MAX), std::max<int64_t>(batch_size, 1));
    chosen.set.push_back(
        StrCat("train.anneal_steps=", batches * std::min(epochs, own.anneal_epochs)));
  }
  return chosen;
}

int64_t BufferIfSorted(const Dataset& data) {
  constexpr int64_t kLargestBuffer = 4'000'000;
  const LabelSurvey survey =
      SurveyLabels(RequestFor(data, {}, nullptr), data.schema, SurveyExtent::kEnough);
  if (!survey.sorted || survey.examples <= std::max(data.batch_size, data.sampling.shuffle_buffer))
    return 0;
  if (survey.examples > kLargestBuffer) {
    data.options.Note(
        StrCat("Warning: the data is sorted by label, and only ", Grouped(kLargestBuffer),
               " examples are mixed at a time. Give --shuffle_buffer=", survey.examples,
               " if they fit in memory, or shuffle the files."));
  }
  return kLargestBuffer;
}

}  // namespace hedgerow::jobs
