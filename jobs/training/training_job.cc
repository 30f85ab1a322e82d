#include "jobs/training/training_job.h"

#include <algorithm>

#include "data/features/joiner.h"
#include "data/file_checks.h"
#include "data/schema/layout.h"
#include "data/schema/saved_schema.h"
#include "data/schema/schema_text.h"
#include "executor/program/program_io.h"
#include "framework/profile/profile.h"
#include "jobs/export/compaction.h"
#include "jobs/inspection/save_text.h"
#include "jobs/logs/day_order.h"
#include "jobs/logs/trained_files.h"
#include "jobs/metrics/metrics_text.h"
#include "jobs/setup/data_setup.h"
#include "jobs/setup/joins.h"
#include "jobs/setup/model_settings.h"
#include "jobs/setup/pruning_notes.h"
#include "jobs/training/resuming.h"

namespace hedgerow::jobs {
namespace {

bool ReadsStandardInput(const Dataset& data) {
  return std::ranges::contains(data.files, kStandardInputPath, &DataFile::path);
}

// A resumed model is the one to beat, unless this run is to prune it further.
bool IsPrunedAsAsked(const proto::Manifest& before, const Training& training) {
  const auto prunes = [](const std::string& line) { return line.contains("prun"); };
  Model& model = *training.model.weights;
  const proto::ProgramDesc& now = training.model.manifest.program();
  return std::ranges::none_of(ProgramChanges(before.program(), now), prunes) &&
         FindUnfinishedPruning(training.trainer->plan().graph, model.scope(), model.run().step)
             .empty();
}

// A new model of `daily` is fitted on its first day, whatever later logs are there already.
void PutOldestFirst(std::vector<DataFile>& files) try {
  std::vector<LogName> logs;
  for (const DataFile& file : files) {
    if (!file.size) return;
    logs.push_back({file, LocalFileSystem().Stat(file.path).stamp.modified});
  }
  std::vector<DataFile> ordered;
  for (const std::vector<size_t>& day : OrderDays(logs, files)) {
    for (const size_t position : day) ordered.push_back(files[position]);
  }
  files = std::move(ordered);
} catch (const InputError&) {
  // The queue of days refuses such names, unless it finds that they are copies.
  return;
}

// Whoever names one file for both means it. A folder may hold the test file by mistake.
void RequireTestFilesApart(const Dataset& evaluation, const Dataset& training) {
  std::set<std::string> tested;
  for (const DataFile& file : evaluation.files) tested.insert(Resolved(file.path));
  const auto is_tested = [&](const DataFile& file) { return tested.contains(Resolved(file.path)); };
  if (std::ranges::all_of(training.files, is_tested)) return;
  for (const DataFile& file : training.files) {
    Require(file.listed_by.empty() || !is_tested(file), Quoted{file.path},
            " is for --eval, but --train would read it too, as it is in ", Quoted{file.listed_by});
  }
}

}  // namespace

TrainingJob::TrainingJob(Job& job, ModelState& model, const Data& data, const TrainOptions& options,
                         bool is_daily)
    : job_(&job),
      model_(&model),
      options_(&options),
      is_daily_(is_daily),
      resume_(is_daily ? options.out : options.resume),
      training_{job, options, model} {
  // The lock comes first, so that no other run can move on the model that this one resumes.
  OpenFolders(data);
  const bool is_resumed = TakeResumed(data);
  const std::optional<SavedModel> donor = OpenModel(job, model.options.warm_start);
  const SavedModel* warm_start = donor ? &*donor : nullptr;
  const std::optional<proto::Manifest> before = StartManifest(is_resumed, warm_start);
  const CompileOptions compile = model.Compiling(job, model.program.get());
  OpenTrainingData(data, before ? &*before : nullptr, warm_start);
  PrepareTrainer(compile);
  RestrictReaders();
  PrepareEvaluation(compile);
  if (Monitor::IsWanted(options)) PrepareMonitor();
  model.Start(job, training_.trainer->plan(), warm_start);
  training_.is_contender =
      before && model.weights->run().step > 0 && IsPrunedAsAsked(*before, training_);
}

void TrainingJob::OpenFolders(const Data& data) {
  const std::string& out = options_->out;
  const std::string& export_to = options_->export_to;
  Require(options_->save_every.empty() || !out.empty(), "--save_every needs --out");
  Require(options_->precision.empty() || !export_to.empty(),
          "--precision needs --export; training is always in fp32");
  Require(options_->dense_precision.empty() || !export_to.empty(),
          "--dense_precision needs --export; training is always in fp32");
  const std::optional<RowPrecision> precision = ExportPrecision(options_->precision);
  const std::optional<bool> int8_layers = WantsInt8Layers(options_->dense_precision);
  if (!out.empty() && !export_to.empty()) RequireApart(out, export_to);
  for (const std::string& folder : {out, export_to, model_->options.warm_start, resume_}) {
    RequireCacheOutside(data, folder);
  }
  const hedgerow::SaveOptions saving = job_->Saving(options_->save);
  if (!out.empty()) training_.writer.emplace(LocalFileSystem(), out, saving);
  if (!export_to.empty())
    exporter_.emplace(LocalFileSystem(), export_to, saving, precision, int8_layers);
  if (!out.empty() || !export_to.empty()) return;
  if (!resume_.empty() && !model_->is_kept) {
    job_->Warn("There is no --out, so what this run learns is not saved.");
  } else if (saving.keep || saving.deltas > 0) {
    job_->Warn("Warning: --keep and --deltas have no effect without --out or --export.");
  }
}

bool TrainingJob::TakeResumed(const Data& data) {
  if (resume_.empty()) return false;
  if (is_daily_ && !job_->ranks().Any(SavedModel::Exists(LocalFileSystem(), resume_))) return false;
  SavedModel saved =
      is_daily_ ? OpenModel(*job_, resume_).value() : OpenResumed(*job_, resume_, data);
  // `daily` goes on to refuse the folder, or to replace the export.
  if (is_daily_ && saved.manifest().serving()) return false;
  Require(model_->options.warm_start.empty(), "--warm_start cannot be given with ",
          is_daily_ ? "an --out that holds a model" : "--resume");
  Require(!is_daily_ || !model_->is_unsaved, "`daily` goes on from the model in ", Quoted{resume_},
          ", which would lose what this one has learned; save it first");
  model_->Take(std::move(saved));
  return true;
}

std::optional<proto::Manifest> TrainingJob::StartManifest(bool is_resumed,
                                                          const SavedModel* donor) {
  const proto::Manifest& last = model_->manifest;
  Require(!last.serving(), model_->Name(),
          " is a serving export, which lacks the state to resume from; --warm_start takes its "
          "weights");
  Require(options_->unset.empty() || !model_->weights,
          "--unset needs a model that is loaded or resumed");
  proto::Manifest next;
  if (is_resumed && is_daily_ && last.has_open_day()) *next.mutable_open_day() = last.open_day();
  // Only `daily` can carry on with its own day.
  if (is_resumed && last.has_position() && last.has_open_day() == next.has_open_day()) {
    *next.mutable_position() = last.position();
  }
  model_->HandOver(*job_, donor, training_.writer ? &*training_.writer : nullptr, next);
  if (!is_resumed && last.has_position()) GiveUpRun(next);

  std::optional<proto::Manifest> before;
  if (!model_->is_new()) before = std::move(model_->manifest);
  const proto::Manifest* resumed = before ? &*before : nullptr;
  const proto::Manifest* donated = donor != nullptr ? &donor->manifest() : nullptr;
  ProgramChoice choice = model_->choice;
  if (before && !is_resumed) {
    choice = {.name = model_->saved ? model_->Name() : model_->program->file, .is_stored = true};
  }
  model_->program = std::make_shared<Program>(
      ChooseProgramAndSettings(*job_, choice, *options_, resumed, donated, next));
  // As text, where maps have an order.
  if (!job_->ranks().alone()) job_->RequireSameContent("the program", next.program().DebugString());
  has_new_settings_ = is_daily_ && before &&
                      (!is_resumed || !ProgramChanges(before->program(), next.program()).empty() ||
                       before->settings().DebugString() != next.settings().DebugString());
  const proto::Manifest* former = before ? resumed : donated;
  has_counts_ =
      former != nullptr && CountsLabels(former->program()) && CountsLabels(next.program());
  model_->manifest = std::move(next);
  return before;
}

void TrainingJob::OpenTrainingData(const Data& data, const proto::Manifest* before,
                                   const SavedModel* donor) {
  data_ = ListData(*job_, "--train", data, before != nullptr ? before->schema() : data_.schema,
                   /*keeps_copies=*/is_daily_);
  WithContext("--train", [&] { RequireNoTestSet(data_.files); });
  SchemaRequest request = RequestFor(data_, model_->options.schema, model_->program.get());
  if (before != nullptr && before->schema().column_size() > 0) {
    // The first run's options may have overruled the program's schema, and need not be given again.
    const proto::DataSchema& of_program = before->program().data().schema();
    if (request.given.SerializeAsString() == of_program.SerializeAsString()) request.given.Clear();
    const Attachments held = model_->SideTables();
    data_.options.joins = OpenJoins(*job_, data_.schema, held, data_.options);
    has_new_settings_ |= !std::ranges::equal(held, AttachmentsOf(data_.options.joins), {},
                                             &Attachment::checksum, &Attachment::checksum);
    RequireSameSchema(request, data_.schema);
  } else {
    for (DataFile& file : data_.files) {
      file.sets_columns = true;
      if (is_daily_) file.day_columns = DateColumnsOf(file);
    }
    JoinWholeTables(*job_, donor, /*is_strict=*/false, data_);
    const auto keep_joined = [&](const proto::DataSchema& schema) {
      KeepJoinedColumns(*job_, donor, schema, data_);
    };
    request.holdout = is_daily_ ? 0 : model_->manifest.settings().holdout();
    request.file_is_day = is_daily_ || options_->day_per_file.value_or(false);
    const std::vector<DataFile> listed = data_.files;
    if (is_daily_) PutOldestFirst(data_.files);
    data_.schema =
        SchemaOfNewModel(request, donor != nullptr ? &donor->manifest() : nullptr, keep_joined);
    data_.files = listed;
    job_->ThrowIfCancelled();
    if (IsPlainTable(data_.schema)) job_->Say(ColumnsText(data_.schema));
  }
  *model_->manifest.mutable_schema() = data_.schema;
  model_->side_tables = AttachmentsOf(data_.options.joins);
  job_->RequireSameContent("the schema", data_.schema.SerializeAsString());
}

bool TrainingJob::CarriesOn() const {
  const auto& stopped_on = model_->manifest.position().file();
  return !stopped_on.empty() && std::ranges::equal(stopped_on, Fingerprints(data_));
}

void TrainingJob::PrepareTrainer(const CompileOptions& compile) {
  const Program& program = *model_->program;
  const proto::Manifest& manifest = model_->manifest;
  schedule_ =
      ChooseSchedule(program, data_, *options_, manifest, is_daily_, !is_daily_ && CarriesOn());
  training_.trainer = std::make_unique<Trainer>(
      schedule_.set.empty() ? program : ProgramOf(manifest.program(), program.file, schedule_.set),
      data_.schema, compile,
      Monitor::IsWanted(*options_) ? Validating::kOnCpuOrOneGpu : Validating::kOnCpu);

  ApplySettings(manifest.settings(), program, data_);
  data_.batch_size = schedule_.batch_size.value_or(data_.batch_size);
  // `daily` reads no file that `train` has held rows out of, and all rows of the others.
  if (is_daily_) data_.sampling.holdout = 0;
  RequireHeldOut(data_, manifest);
  training_.ends_on_all = schedule_.holdout > 0;
}

// A stream is not held up for a sample that nothing else needs.
void TrainingJob::MixIfSorted(Dataset& data) {
  const std::optional<DataDesc>& binding = model_->program->data;
  const bool is_late = FindStream(data.files) != nullptr &&
                       (model_->weights->run().step > 0 || HasFixedColumns(data.schema));
  if (!binding || !binding->robust || binding->label.empty() || is_late ||
      model_->manifest.settings().has_shuffle_buffer() || data.files.front().skipped_lines > 0) {
    return;
  }
  const int64_t buffer = BufferIfSorted(data);
  if (buffer == 0) return;
  if (MetaOf(data.schema).timed) {
    return job_->Warn(
        "Warning: the data is sorted by label, which ruins a model, and --time keeps it from being "
        "shuffled.");
  }
  data.sampling.shuffle_buffer = buffer;
  job_->Say("The data is sorted by label, so it is shuffled; --shuffle_buffer=0 keeps its order.");
}

void TrainingJob::RestrictReaders() {
  model_->readers &= ReadersOfJoins(*job_);
  Readers readers = model_->readers &= ReadersOf(data_);
  if (training_.writer) training_.writer->Restrict(readers);
  if (!exporter_) return;
  if (training_.writer) readers &= checkpoint::ReadersOfModel(LocalFileSystem(), options_->out);
  exporter_->Restrict(readers);
  job_->ranks().Together([&] { exporter_->RequireRoom(model_->manifest, is_daily_); });
}

void TrainingJob::PrepareEvaluation(const CompileOptions& compile) {
  const DataFile* stream = FindStream(data_.files);
  Dataset data;
  if (options_->eval) {
    Require(options_->holdout.value_or(0) == 0,
            "--eval and --holdout both say what to evaluate on; give one");
    data = OpenData(*job_, "--eval", *options_->eval, data_.schema);
    data.options.joins = JoinsOf(data_.schema, model_->side_tables);
    RequireTestFilesApart(data, data_);
  } else if (training_.ends_on_all) {
    data = HeldOutPart(data_, schedule_.holdout);
  } else if (data_.sampling.holdout > 0 && (options_->holdout || stream == nullptr)) {
    if (stream != nullptr) {
      Refuse("--holdout reads the data twice, but ", Quoted{stream->path}, " is a stream");
    }
    data = HeldOutPart(data_, data_.sampling.holdout);
  } else {
    return Require(options_->group_by.empty(), "--group_by needs --eval or --holdout");
  }
  // With the batches of `eval`, and so with its bits.
  data.batch_size = Dataset().batch_size;
  const EvalSet& eval =
      training_.eval.emplace(*model_->program, std::move(data), compile, options_->group_by);
  const char* flag = training_.ends_on_all ? "--train" : "--holdout";
  WithContext(options_->eval ? "--eval" : flag, [&] { CheckFirstBatch(eval.data()); });
  Require(!ReadsStandardInput(data_) || !ReadsStandardInput(eval.data()),
          "--train and --eval cannot both read standard input");
}

void TrainingJob::PrepareMonitor() {
  const Program& program = *model_->program;
  OutputPaths::Protected paths{
      .data = data_.files,
      .files = {program.file, model_->options.schema.file},
      .models = {options_->out, options_->export_to, model_->options.warm_start, resume_}};
  ReportPage page{.title = program.name, .facts = {{"Program", program.file}}};
  for (const std::string& setting : model_->choice.set) page.facts.emplace_back("Set", setting);
  page.facts.emplace_back("Trained on", DescribeFiles(data_.files));
  if (training_.eval) {
    const std::vector<DataFile>& files = training_.eval->data().files;
    paths.data.append_range(files);
    page.facts.emplace_back("Evaluated on", training_.eval->Describe());
  }
  if (!resume_.empty()) page.facts.emplace_back("Resumed from", resume_);
  if (!options_->out.empty()) page.facts.emplace_back("Saved in", options_->out);
  training_.monitor.emplace(*job_, *options_, /*goes_on=*/!model_->is_new(),
                            OutputPaths(std::move(paths), options_->save.overwrite),
                            std::move(page));
}

void TrainingJob::TrainAll() {
  proto::Manifest& manifest = model_->manifest;
  const bool carries_on = CarriesOn();
  if (!carries_on && manifest.has_position()) {
    job_->Warn(
        "The resumed run was unfinished, but on other files; these are read from their start.");
    GiveUpRun(manifest);
  }
  const EpochPlan plan{.epochs = schedule_.epochs,
                       .day_per_file = options_->day_per_file.value_or(false),
                       .end_day = options_->end_day.value_or(false),
                       .repeats_all = has_counts_ && RepeatsAll(data_, manifest)};
  std::vector<proto::Log> logs;
  if (training_.writer || model_->is_kept) logs = DescribeData(data_, manifest.program());
  manifest.clear_begun_log();
  if (HasPosition(data_)) {
    manifest.mutable_begun_log()->Add(logs.begin(), logs.end());
  } else {
    // Each save of such a run looks finished.
    RememberData(logs, manifest);
  }
  Train(data_.files, plan, carries_on);
  manifest.clear_begun_log();
  if (training_.summary.result.epoch > 0) RememberData(logs, manifest);
}

void TrainingJob::Train(const std::vector<DataFile>& files, EpochPlan plan, bool carries_on) {
  Dataset data = data_;
  data.files = files;
  // The negative rate may leave nothing of a short day.
  data.sampling.may_be_empty = is_daily_;
  if (training_.ends_on_all) data.sampling.holdout = schedule_.holdout;
  int64_t patience = schedule_.patience;
  if (carries_on) {
    AdoptPosition(*job_, *options_, model_->manifest.position(), data, plan, patience);
  } else {
    MixIfSorted(data);
  }
  TrainingRun(training_, std::move(data), plan, patience, carries_on).Train();
  WarnOfUnmatched(*job_, data_, Purpose::kTraining);
}

void TrainingJob::Commit(SaveKind kind) {
  std::optional<ModelWriter>& writer = training_.writer;
  // The export comes first: the save keeps the delta scores that it resets, and a run that is
  // killed between the two repeats both. But a failed export must not cost the training.
  std::string exported;
  try {
    if (exporter_) {
      const Timed timed(Stage::kSave);
      job_->ranks().Together([&] {
        exported =
            ExportText(exporter_->Export(model_->manifest, *model_->weights, model_->side_tables));
      });
    }
  } catch (const Error&) {
    if (writer) model_->SaveWith(*writer, kind);
    RethrowWithContext(writer ? "the model is saved, but --export failed" : "--export");
  }
  if (writer) {
    const SaveResult saved = model_->SaveWith(*writer, kind);
    model_->origin = saved.id;
    model_->is_unsaved = false;
    job_->Say("Saved " + SaveText(saved));
  }
  if (exporter_) job_->Say(exported);
}

void TrainingJob::CatchUp(bool revised) {
  const uint64_t step = model_->weights->run().step;
  if (has_new_settings_) return Commit();
  if (revised ||
      (exporter_ && !exporter_->IsUpToDate(model_->manifest, step, model_->side_tables))) {
    return Commit(SaveKind::kSameState);
  }
  if (training_.writer) training_.writer->RememberKeep();
  if (exporter_) exporter_->RememberKeep();
}

TrainResult TrainingJob::Finish() {
  if (job_->run().on_unsaved_work) job_->run().on_unsaved_work(false);
  Model& model = *model_->weights;
  WarnOfUnfinishedPruning(*job_, training_.trainer->plan().graph, model);
  TrainingSummary& summary = training_.summary;
  summary.seed = model.run().seed;
  if (summary.epochs == 0) summary.result.keys = model.keys();
  if (job_->run().cluster != nullptr) summary.ranks = GatherRankLoads(model);
  // This goes out first, as the evaluation may take long or fail.
  job_->Emit({.text = summary.Text()});

  std::optional<EvalReport>& evaluation = summary.result.evaluation;
  if (training_.eval && !evaluation) {
    evaluation = training_.eval->Measure(model);
    job_->ThrowIfCancelled();
    if (training_.monitor) training_.monitor->NoteEvaluation(*evaluation);
  }
  if (job_->ranks().leads()) {
    job_->Emit({evaluation ? EvalText(*evaluation) : "", summary.Json().Line()});
    if (training_.monitor) {
      WithContext(training_.writer ? "the model is saved" : "training has finished", [&] {
        training_.Explain();
        training_.monitor->Finish(summary);
      });
    }
  }
  return {.examples = summary.examples,
          .seconds = summary.seconds,
          .keys = summary.result.keys,
          .loss = summary.result.loss,
          .seed = summary.seed,
          .epochs = summary.epochs,
          .best_epoch =
              summary.stopped_on != nullptr ? std::optional(summary.result.epoch) : std::nullopt,
          .progressive = EvaluationOf(summary.result.progressive),
          .evaluation = EvaluationOf(evaluation)};
}

}  // namespace hedgerow::jobs
