#pragma once

#include <atomic>
#include <functional>

#include "jobs/interface/data.h"
#include "jobs/interface/results.h"

namespace hedgerow {
class Cluster;
}  // namespace hedgerow

// Each field means what the flag of the same name does, and one that is empty counts as not given.
// `hedgerow COMMAND --help` describes them.
namespace hedgerow::jobs {

// Each is PATH=VALUE, as for --set.
using Overrides = std::vector<std::string>;

// Where any job runs, and who observes it. A callback must not use the model.
struct RunOptions {
  // By default 1,024, or in training the one that the model was last given.
  std::optional<int64_t> batch_size = {};
  // 0 is for the cores available. While calls overlap, the lowest other number holds for all.
  int threads = 0;
  // "cpu", "gpu" or "gpu:N". By default the CPU, unless a program that trains asks for a GPU.
  std::string place = {};
  // Once another thread or a signal handler sets it, the job soon throws Cancelled. Training first
  // saves to `out`.
  const std::atomic<bool>* cancel = nullptr;
  // Takes each warning once, one at a time, on any thread. It must not throw.
  std::function<void(const std::string&)> on_note = {};

  Names disable_passes = {};
  std::string load_missing_parameter_strategy = {};
  std::optional<int64_t> gpus = {};
  std::optional<int64_t> gpu_table_bytes = {};
  std::optional<int64_t> gpu_max_keys = {};
  bool gpu_occupancy = false;
  bool tf32 = false;

  // Takes the other lines that the command writes to standard error, such as "Saved ...".
  std::function<void(const std::string&)> on_status = {};
  // Takes the job's Report in pieces, as soon as each is known. The job then returns an empty one.
  std::function<void(const Report&)> on_report = {};
  // Called after the first step of training, then every `progress_seconds`, and after each epoch.
  std::function<void(const Progress&)> on_progress = {};
  double progress_seconds = 0.1;
  // Whether each epoch is evaluated for `on_progress`, if there is data for that.
  bool evaluates_epochs = true;
  // Gets true when training starts on work that cancelling would save, and false once it is saved.
  std::function<void(bool)> on_unsaved_work = {};

  // Messages spell an option as --name, and otherwise as `name`.
  bool names_flags = false;
  // The processes that share the job. Null is this one alone.
  Cluster* cluster = nullptr;

  // Training and exporting put these in the model that they make. Scoring reads them in place of
  // the model's own, for that call.
  std::vector<SideData> join = {};
};

struct ModelOptions {
  Schema schema = {};
  // By default 1, or that of a resumed model. 0 draws one from the system.
  std::optional<uint64_t> seed = {};
  // A saved model, from which to take whatever fits the program.
  std::string warm_start = {};
};

struct SaveOptions {
  // How many states stay, for `rollback`. By default the folder's own number, or else 2.
  std::optional<int64_t> keep = {};
  // Lets the model replace an export, or a model of `daily` that it was not loaded from.
  bool overwrite = false;
  int64_t deltas = 0;
};

// For `train` and `daily`. Each refuses the fields that only the other has.
struct TrainOptions {
  // By default those of the unfinished run that is resumed, or of the program's schedule, or 1.
  std::optional<int64_t> epochs = {};
  // By default the one that the model was last given, or else the program's.
  std::optional<int64_t> shuffle_buffer = {};
  std::optional<bool> end_day = {};
  // The share of the examples to leave out and evaluate on. By default the model's; 0 clears that.
  std::optional<double> holdout = {};
  std::optional<bool> day_per_file = {};
  std::optional<Data> eval = {};
  std::string group_by = {};
  std::optional<int64_t> patience = {};
  std::string resume = {};
  Names unset = {};
  std::string out = {};
  std::string save_every = {};
  // --export.
  std::string export_to = {};
  std::string precision = {};
  std::string dense_precision = {};
  SaveOptions save = {};
  std::string log = {};
  std::string tensorboard = {};
  std::string report = {};
  bool keep_partial_day = false;
  bool accept_day = false;
  // By default the one that the model was last given, or else the program's.
  std::string stop_on = {};
};

struct EvalOptions {
  std::optional<double> holdout = {};
  Names label = {};
  std::string group_by = {};
  std::string report = {};
  bool overwrite = false;
};

struct ExplainOptions {
  std::optional<double> holdout = {};
  Names label = {};
  std::string report = {};
  bool overwrite = false;
};

struct ExportOptions {
  std::string out = {};
  std::string precision = {};
  std::string dense_precision = {};
  SaveOptions save = {};
  Overrides set = {};
};

// For `run`.
struct FeedOptions {
  std::string feed = {};
  Names fetch = {};
  std::string load = {};
  std::string warm_start = {};
  std::string out = {};
  std::optional<uint64_t> seed = {};
  bool overwrite = false;
  Overrides set = {};
};

struct InspectOptions {
  std::string key = {};
  std::string text = {};
  std::string table = {};
};

// What the jobs that change a model share. Without `out`, the model changes in place.
struct EditOptions {
  std::string table = {};
  std::string out = {};
  SaveOptions save = {};
};

struct PruneOptions {
  std::optional<double> ratio = {};
  // In place of `ratio`, one for each parameter.
  std::map<std::string, double> ratios = {};
  Names params = {};
  bool each = false;
  bool compact = false;
  std::optional<int64_t> min_count = {};
  std::optional<double> min_magnitude = {};
  std::optional<int64_t> max_rows = {};
  EditOptions edit = {};
  std::vector<double> sensitivity = {};
  std::optional<Data> data = {};
  std::optional<double> holdout = {};
};

struct EraseOptions {
  Names keys = {};
  std::string text = {};
  std::string from = {};
  EditOptions edit = {};
};

struct ShrinkOptions {
  std::optional<int64_t> days = {};
  EditOptions edit = {};
};

struct ImportRowsOptions {
  std::string from = {};
  EditOptions edit = {};
};

struct ExportRowsOptions {
  std::string out = {};
  std::string table = {};
  bool overwrite = false;
};

struct ImportLegacyOptions {
  std::string parameter = {};
  std::string layout = {};
  std::string out = {};
  SaveOptions save = {};
  std::optional<Data> data = {};
  std::optional<uint64_t> seed = {};
  Overrides set = {};
};

struct ExportLegacyOptions {
  std::string out = {};
  std::string parameter = {};
  std::string layout = {};
  std::string precision = {};
  bool overwrite = false;
};

struct MergeOptions {
  std::string out = {};
  std::optional<int64_t> keep = {};
  bool overwrite = false;
};

struct ApplyOptions {
  std::optional<int64_t> keep = {};
  bool overwrite = false;
};

struct RollbackOptions {
  std::optional<int64_t> to = {};
  bool day = false;
};

struct CheckOptions {
  bool expand = false;
  Overrides set = {};
};

struct GraphOptions {
  bool expand = false;
  bool plan = false;
  Overrides set = {};
};

struct OpsOptions {
  bool markdown = false;
};

struct SynthOptions {
  int64_t rows = 100000;
  int64_t first_row = 0;
  std::optional<uint64_t> seed = {};
  std::string out = {};
  bool overwrite = false;
};

}  // namespace hedgerow::jobs
