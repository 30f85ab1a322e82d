#include "jobs/training/trainer.h"

#include "executor/batch_gatherer.h"
#include "executor/passes/placement.h"
#include "framework/base/error.h"
#include "framework/profile/profile.h"
#include "framework/table/ageing.h"
#include "framework/table/ctr_rows.h"
#include "framework/table/starting_rows.h"
#include "kernels/math/random.h"

namespace hedgerow {
namespace {

// By the step and not by the epoch, so that a resumed model goes on to new orders.
uint64_t ShuffleSeed(const RunState& run) {
  constexpr uint64_t kShuffling = 0x73687566666c65;
  return math::RandomStream(run.seed).Fork(kShuffling).Bits(run.step);
}

bool Validates(const Program& program, const CompileOptions& options, Validating validating) {
  if (validating == Validating::kNowhere || !program.predict) return false;
  if (options.place ? options.place->device == Device::kCpu : !AsksForGpu(program)) return true;
  // Of several GPUs, each has only its share of the predictions.
  return validating == Validating::kOnCpuOrOneGpu && options.gpu.count == 1 &&
         !options.gpu.always_exchange;
}

// The steps before a bad row stay in the model, even if a GPU took them.
bool StepOrSettle(BatchRunner& pass, const Model& model) {
  try {
    return pass.Step();
  } catch (const InputError&) {
    // Ranks settle together, and their job ends here anyway.
    if (model.cluster().alone()) model.Settle();
    throw;
  }
}

bool IsStartOfEpoch(const DataPosition& position) {
  return position.file == 0 && position.examples == 0;
}

// The CTR accessor's rows hold the labels of the examples so far: outright in their clicks, and
// well enough in their weights and in having earned a vector. So each epoch starts them over.
std::vector<Table*> TablesToStartOver(Model& model) {
  std::vector<Table*> tables = model.tables();
  std::erase_if(tables, [](const Table* t) { return !IsCtrHead(*t) || t->options().is_static; });
  return tables;
}

void PrepareForEpochs(Table& head, const Course& course, bool begins, Cluster& cluster) {
  if (begins) {
    if (course.repeats_all || course.epochs == 1) DropStartingRows(head);
    if (course.repeats_all) RestoreStartingRows(head);
  }
  if (course.epochs == 1 || (!begins && (course.repeats_all || StartingRowFloats(head) > 0)))
    return;
  // Only release 0.1.0 reached a later epoch without them, and its rows are all that is left.
  Require(begins || course.first_epoch > 0,
          "the resumed run has not kept the rows that it began with, so a second epoch would read "
          "its own labels; finish it with --epochs=1");
  KeepStartingRows(head, cluster.Sum(head.rows()) == 0);
}

// A day that ended twice would age the keys twice.
bool EndsDayOfFile(Model& model, const Course& course, int64_t epoch, int64_t file) {
  if (!course.day_per_file || epoch > 0) return false;
  return !course.repeats_all || std::ranges::none_of(model.tables(), [&](const Table* table) {
    return table->clock().WithDayBegun().day > file;
  });
}

}  // namespace

void CheckCourse(const Dataset& source, const Course& course) {
  for (const DataFile& file : source.files) {
    Require(course.epochs == 1 || file.size, Quoted{file.path},
            " is a stream, which can be read only once, but there are ", course.epochs, " epochs");
    Require(!course.day_per_file || file.size != 0, Quoted{file.path},
            " holds no examples, so it cannot be a day");
  }
  Require(!MetaOf(source.schema).timed || (!course.day_per_file && !course.end_day),
          "the schema has a time column to end the days, so files and runs cannot end them too");
}

Removal EndDays(Model& model) {
  Removal removed;
  for (Table* table : model.tables()) removed += EndDay(*table);
  return SumOverRanks(removed, model.cluster());
}

void DropStartingRows(Model& model) {
  for (Table* table : model.tables()) DropStartingRows(*table);
}

Trainer::Trainer(const Program& program, const proto::DataSchema& schema, CompileOptions options,
                 Validating validating)
    : binding_(program.data.value_or(DataDesc())), loss_is_summed_(LossIsSummed(program)) {
  if (program.train) {
    loss_ = program.train->loss;
    options.fetches = {};
    options.watched = loss_;
  }
  options.data = MetaOf(schema);
  if (Validates(program, options, validating) && PredictsLabels(program, schema)) {
    prediction_ = DescribePrediction(program, schema, options);
    options.fetches = prediction_.Fetches();
  }
  plan_ = Compile(program, options);
  Require(program.Trains(), program.file,
          ": the program has no `train` block and no optimizer operator");
  RequireFedByData(program, plan_);
}

TrainProgress Trainer::Train(Model& model, const Dataset& source, const Course& course,
                             Report report, const TrainWatchers& watchers) const {
  CheckCourse(source, course);
  TrainProgress progress;
  progress.position = source.start;
  const bool begins = course.first_epoch == 0 && IsStartOfEpoch(source.start);
  const std::vector<Table*> heads = TablesToStartOver(model);
  for (Table* head : heads) PrepareForEpochs(*head, course, begins, model.cluster());
  for (progress.epoch = course.first_epoch; progress.epoch < course.epochs;) {
    if (progress.epoch > 0 && IsStartOfEpoch(progress.position)) {
      for (Table* head : heads) RestoreStartingRows(*head);
    }
    while (progress.position.file < std::ssize(source.files)) {
      if (progress.position.examples == 0)
        progress.position.shuffle_seed = ShuffleSeed(model.run());
      const Stretch stretch = NextStretch(source, course, progress);
      TrainOn(model, stretch, progress, report, watchers.validation);
      if (source.IsStopped(model.cluster())) return progress;
      if (EndsDayOfFile(model, course, progress.epoch, stretch.first_file)) {
        progress.shrunk += EndDays(model);
      }
      progress.position = {stretch.first_file + std::ssize(stretch.source.files), 0};
    }
    progress.position = {};
    ++progress.epoch;
    if (watchers.after_epoch && !watchers.after_epoch(progress)) break;
  }
  DropStartingRows(model);
  if (course.end_day && !course.day_per_file) progress.shrunk += EndDays(model);
  progress.finished = true;
  return progress;
}

Trainer::Stretch Trainer::NextStretch(const Dataset& source, const Course& course,
                                      const TrainProgress& at) {
  const auto epochs = static_cast<double>(course.epochs);
  Stretch stretch{source, 0, static_cast<double>(at.epoch) / epochs, 1 / epochs};
  stretch.source.start = at.position;
  if (!course.day_per_file) return stretch;
  stretch.first_file = at.position.file;
  stretch.source.files = {source.files[static_cast<size_t>(at.position.file)]};
  stretch.source.start.file = 0;
  stretch.length /= static_cast<double>(source.files.size());
  stretch.begin += stretch.length * static_cast<double>(at.position.file);
  return stretch;
}

void Trainer::TrainOn(Model& model, const Stretch& stretch, TrainProgress& progress, Report report,
                      ProgressiveValidation* validation) const {
  const TimedPass timed_pass(PassKind::kTraining);
  BatchRunner pass(plan_, model, binding_, stretch.source, Purpose::kTraining);
  BatchGatherer gathered(pass, prediction_.Fetches());
  if (validation != nullptr) validation->Restart();
  const LossTotal before = progress.losses;
  // A GPU gives a step's loss some steps later.
  std::deque<float> losses;
  std::deque<double> batches;
  pass.Watch([&](float loss) { losses.push_back(loss); });
  const auto take_losses = [&] {
    for (; !losses.empty(); losses.pop_front(), batches.pop_front()) {
      progress.losses.examples += batches.front();
      progress.losses.sum += losses.front() * (loss_is_summed_ ? 1 : batches.front());
      progress.loss = progress.losses.MeanSince(before);
    }
  };
  while (StepOrSettle(pass, model)) {
    progress.examples += pass.batch().whole_examples;
    progress.position = pass.position();
    progress.position.file += stretch.first_file;
    if (!loss_.empty()) batches.push_back(static_cast<double>(pass.batch().whole_examples));
    take_losses();
    if (validation != nullptr && !prediction_.tasks.empty()) {
      const Timed timed(Stage::kMetrics);
      if (gathered.Gather()) validation->Add(gathered.batch(), gathered.values());
    }
    if (const std::optional<double> fraction = pass.Fraction()) {
      progress.fraction = stretch.begin + *fraction * stretch.length;
    }
    const Timed timed(Stage::kPrint);
    report(progress);
  }
  take_losses();
  progress.shrunk += pass.shrunk();
}

}  // namespace hedgerow
