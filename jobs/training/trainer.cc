#include "jobs/training/trainer.h"

#include "executor/batch_gatherer.h"
#include "executor/passes/placement.h"
#include "executor/state/memory_need.h"
#include "framework/base/memory.h"
#include "framework/profile/profile.h"
#include "framework/table/ageing.h"
#include "framework/table/ctr_rows.h"
#include "framework/table/starting_rows.h"
#include "framework/update/average.h"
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
bool StepOrSettle(BatchRunner& runner, const Model& model) {
  try {
    return runner.Step();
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
// well enough in their weights and in having earned a vector. Those of label statistics hold
// nothing else. So each epoch starts them over.
std::vector<Table*> TablesToStartOver(Model& model) {
  std::vector<Table*> tables = model.tables();
  std::erase_if(tables, [](const Table* t) {
    return (!IsCtrHead(*t) && !t->options().counts_labels) || t->options().is_static;
  });
  return tables;
}

void ForEachParameter(Model& model, void (*change)(Parameter&)) {
  for (auto& [name, variable] : model.scope().variables()) {
    if (variable.is_parameter()) change(variable.parameter());
  }
}

void PrepareForEpochs(Table& head, const EpochPlan& schedule, bool begins, Cluster& cluster) {
  if (begins) {
    if (schedule.repeats_all || schedule.epochs == 1) DropStartingRows(head);
    if (schedule.repeats_all) RestoreStartingRows(head);
  }
  if (schedule.epochs == 1 || (!begins && (schedule.repeats_all || StartingRowFloats(head) > 0)))
    return;
  // Only release 0.1.0 reached a later epoch without them, and its rows are all that is left.
  Require(begins || schedule.first_epoch > 0,
          "the resumed run has not kept the rows that it began with, so a second epoch would read "
          "its own labels; finish it with --epochs=1");
  KeepStartingRows(head, cluster.Sum(head.rows()) == 0);
}

// Returns the tables that each epoch starts over.
std::vector<Table*> PrepareModel(Model& model, const EpochPlan& schedule,
                                 const DataPosition& start) {
  const bool begins = schedule.first_epoch == 0 && IsStartOfEpoch(start);
  std::vector<Table*> heads = TablesToStartOver(model);
  for (Table* head : heads) PrepareForEpochs(*head, schedule, begins, model.cluster());
  if (begins) ForEachParameter(model, &RestartAverage);
  return heads;
}

// A day that ended twice would age the keys twice.
bool EndsDayOfFile(Model& model, const EpochPlan& schedule, int64_t epoch, int64_t file) {
  if (!schedule.day_per_file || epoch > 0) return false;
  return !schedule.repeats_all || std::ranges::none_of(model.tables(), [&](const Table* table) {
    return table->clock().WithDayBegun().day > file;
  });
}

}  // namespace

void CheckEpochPlan(const Dataset& source, const EpochPlan& schedule) {
  for (const DataFile& file : source.files) {
    Require(schedule.epochs == 1 || file.size, Quoted{file.path},
            " is a stream, which can be read only once, but there are ", schedule.epochs,
            " epochs");
    Require(!schedule.day_per_file || file.size != 0, Quoted{file.path},
            " holds no examples, so it cannot be a day");
  }
  Require(!MetaOf(source.schema).timed || (!schedule.day_per_file && !schedule.end_day),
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
  RequireRoomForWeights(program, plan_.graph, MemoryLimit());
}

TrainProgress Trainer::Train(Model& model, const Dataset& source, const EpochPlan& schedule,
                             Report report, const TrainWatchers& watchers) const {
  CheckEpochPlan(source, schedule);
  TrainProgress progress;
  progress.position = source.start;
  const std::vector<Table*> heads = PrepareModel(model, schedule, source.start);
  for (progress.epoch = schedule.first_epoch; progress.epoch < schedule.epochs;) {
    ForEachParameter(model, &HideAverage);
    if (progress.epoch > 0 && IsStartOfEpoch(progress.position)) {
      for (Table* head : heads) RestoreStartingRows(*head);
    }
    while (progress.position.file < std::ssize(source.files)) {
      if (progress.position.examples == 0)
        progress.position.shuffle_seed = ShuffleSeed(model.run());
      const Segment segment = NextSegment(source, schedule, progress);
      TrainOn(model, segment, progress, report, watchers.validation);
      if (source.IsStopped(model.cluster())) return progress;
      if (EndsDayOfFile(model, schedule, progress.epoch, segment.first_file)) {
        progress.shrunk += EndDays(model);
      }
      progress.position = {segment.first_file + std::ssize(segment.source.files), 0};
    }
    progress.position = {};
    ++progress.epoch;
    ForEachParameter(model, &ShowAverage);
    if (watchers.after_epoch && !watchers.after_epoch(progress)) break;
  }
  if (!schedule.goes_on) DropStartingRows(model);
  if (schedule.end_day && !schedule.day_per_file) progress.shrunk += EndDays(model);
  progress.finished = true;
  return progress;
}

Trainer::Segment Trainer::NextSegment(const Dataset& source, const EpochPlan& schedule,
                                      const TrainProgress& at) {
  const auto epochs = static_cast<double>(schedule.epochs);
  Segment segment{source, 0, static_cast<double>(at.epoch) / epochs, 1 / epochs};
  segment.source.start = at.position;
  if (!schedule.day_per_file) return segment;
  segment.first_file = at.position.file;
  segment.source.files = {source.files[static_cast<size_t>(at.position.file)]};
  segment.source.start.file = 0;
  segment.length /= static_cast<double>(source.files.size());
  segment.begin += segment.length * static_cast<double>(at.position.file);
  return segment;
}

void Trainer::TrainOn(Model& model, const Segment& segment, TrainProgress& progress, Report report,
                      ProgressiveValidation* validation) const {
  const TimedPass timed_pass(PassKind::kTraining);
  BatchRunner runner(plan_, model, binding_, segment.source, Purpose::kTraining);
  BatchGatherer gathered(runner, prediction_.Fetches());
  if (validation != nullptr) validation->Restart();
  const LossTotal before = progress.losses;
  // A GPU gives a step's loss some steps later.
  std::deque<float> losses;
  std::deque<double> batches;
  runner.Watch([&](float loss) { losses.push_back(loss); });
  const auto take_losses = [&] {
    for (; !losses.empty(); losses.pop_front(), batches.pop_front()) {
      progress.losses.examples += batches.front();
      progress.losses.sum += losses.front() * (loss_is_summed_ ? 1 : batches.front());
      progress.loss = progress.losses.MeanSince(before);
    }
  };
  while (StepOrSettle(runner, model)) {
    progress.examples += runner.batch().whole_examples;
    progress.position = runner.position();
    progress.position.file += segment.first_file;
    if (!loss_.empty()) batches.push_back(static_cast<double>(runner.batch().whole_examples));
    take_losses();
    if (validation != nullptr && !prediction_.tasks.empty()) {
      const Timed timed(Stage::kMetrics);
      if (gathered.Gather()) validation->Add(gathered.batch(), gathered.values());
    }
    if (const std::optional<double> fraction = runner.Fraction()) {
      progress.fraction = segment.begin + *fraction * segment.length;
    }
    const Timed timed(Stage::kPrint);
    report(progress);
  }
  take_losses();
  progress.shrunk += runner.shrunk();
}

}  // namespace hedgerow
