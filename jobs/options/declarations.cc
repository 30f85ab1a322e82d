#include "jobs/options/declarations.h"

#include <cmath>

#include "data/features/schema_check.h"
#include "framework/base/limits.h"

namespace hedgerow::jobs {
namespace {

constexpr double kBelowOne = 1 - 0x1p-53;

constexpr OptionSpec kOut = {"out", "PATH: Where to save the result."};
constexpr OptionSpec kOverwrite = {
    "overwrite", "Replace a `daily` model, an export, or a file of another kind."};
constexpr OptionSpec kKeep = {
    "keep",
    "N: Keep the last N states, for `rollback`. The folder remembers it; a new one keeps 2.", 1,
    INT32_MAX};
constexpr OptionSpec kSeed = {
    "seed", "N: The source of all random numbers. 0 draws one from the system. Default: 1."};
constexpr OptionSpec kWarmStart = {"warm_start",
                                   "MODEL: Start from whatever in this model fits the program."};
constexpr OptionSpec kHoldout = {
    "holdout",
    "SHARE: Keep this share of each file, such as 0.1, from training, and evaluate on it. The "
    "model remembers it; 0 clears it.",
    0, kBelowOne};
constexpr OptionSpec kLabel = {"label",
                               "COLS: The label, or several. In training it is by default the "
                               "column called label, click, clk, y or target."};
constexpr OptionSpec kGroupBy = {"group_by",
                                 "COL: Also measure the AUC within each value of this column."};
constexpr OptionSpec kReport = {"report",
                                "FILE: Write a web page with the metrics and their curves."};
constexpr OptionSpec kPrecision = {
    "precision",
    "NAME: The export's tables: fp32, fp16 or int8. By default as its folder has them."};
constexpr OptionSpec kDensePrecision = {
    "dense_precision",
    "NAME: The export's dense layers: fp32, or int8, which scores with integer products. By "
    "default as its folder has them."};
constexpr OptionSpec kFetch = {"fetch", "NAMES: The variables to give, separated by commas."};
constexpr OptionSpec kTable = {"table", "NAME: Only this table."};
constexpr OptionSpec kText = {
    "text", "COLUMN:TEXT: The key that this text has in this column of the data."};
constexpr OptionSpec kFrom = {"from", "FILE: The file to read; - is standard input."};
constexpr OptionSpec kParameter = {
    "parameter", "NAME: Only this parameter. The path is then a file, not a folder."};
constexpr OptionSpec kLayout = {
    "layout", "NAME: The matrices' files: dense, csr, csc, or auto for each parameter's own form."};
constexpr OptionSpec kExpand = {"expand",
                                "Show layers, gradients, hooks and optimizers as plain operators."};

constexpr OptionSpec kThreads = {
    "threads", "N: Threads; by default, the cores available. No result depends on it.", 0,
    limits::kThreads};
constexpr OptionSpec kBatchSize = {"batch_size", "N: Examples in a step. Default: 1024.", 1,
                                   limits::kBatchSize};
constexpr OptionSpec kPlace = {"place",
                               "PLACE: Where to compute: cpu, gpu or gpu:N. Default: cpu."};
constexpr OptionSpec kDisablePasses = {
    "disable_passes",
    "NAMES: Any of dead_code, dedup_keys, fusion, read_ahead, overlap, memory_plan, "
    "sparse_kernels, keyed_products and tiling."};
constexpr OptionSpec kMissing = {
    "load_missing_parameter_strategy",
    "NAME: What a parameter gets that the loaded model lacks: fail, rand or zero. Default: fail."};
constexpr OptionSpec kGpuMaxKeys = {"gpu_max_keys",
                                    "N: Refuse, and count, a table's new keys past N on a GPU."};

// For every job that runs a program's steps.
void DeclareComputing(OptionSet& set, RunOptions& run) {
  set.Add(kThreads, &run.threads);
  set.Add(kPlace, &run.place);
  set.Add({"tf32", "Let a GPU round the inputs of products to TensorFloat-32, for speed."},
          &run.tf32);
  set.Add({"gpu_table_bytes",
           "N: What the tables may take on each GPU; by default, 3/4 of its free memory. Larger "
           "tables work in passes."},
          &run.gpu_table_bytes);
  set.Add({"gpu_occupancy", "Say how full each table on a GPU is, after each pass."},
          &run.gpu_occupancy);
  set.Add(kDisablePasses, &run.disable_passes);
  set.Add(kMissing, &run.load_missing_parameter_strategy);
}

void DeclareJoin(OptionSet& set, RunOptions& run) {
  static constexpr OptionSpec kJoin = {
      "join",
      "FILE:KEY: Add the columns of this table to each example, by the id in the column KEY. The "
      "model keeps them, so give it again only for a newer table. Repeatable."};
  const auto add = [&run](Data table, const std::string& key) {
    const size_t equals = std::min(key.find('='), key.size());
    run.join.push_back(
        {std::move(table), key.substr(0, equals), key.substr(std::min(equals + 1, key.size()))});
  };
  set.Add({kJoin, [add](const OptionValue& value) {
             if (const auto* tables = std::get_if<std::vector<SideData>>(&value)) {
               for (const SideData& side : *tables) add(side.table, side.key);
               return;
             }
             for (const std::string& text : ListOf(kJoin, value)) {
               // A path may hold colons too.
               const size_t colon = text.rfind(':');
               Require(colon != text.npos && colon > 0 && colon + 1 < text.size(), "--join is ",
                       Quoted{text}, ", but must be FILE:KEY, as in --join=items.csv:item_id");
               add(Files{{text.substr(0, colon)}}, text.substr(colon + 1));
             }
           }});
}

void DeclareScoring(OptionSet& set, RunOptions& run) {
  DeclareJoin(set, run);
  set.Add(kBatchSize, &run.batch_size);
  set.AddFileOptions();
  set.AddFileOptions({"cache"});
  DeclareComputing(set, run);
}

void DeclareEdit(OptionSet& set, EditOptions& edit, RunOptions& run) {
  set.Add(kTable, &edit.table);
  set.Add(kOut, &edit.out);
  Declare(set, edit.save);
  set.Add(kThreads, &run.threads);
}

void DeclareCrosses(OptionSet& set, Schema& schema) {
  static constexpr OptionSpec kCross = {
      "cross", "A*B,...: Add a category for each combination of these columns' values."};
  set.Add({kCross, [&schema](const OptionValue& value) {
             if (const auto* crosses = std::get_if<std::vector<Names>>(&value)) {
               schema.cross = *crosses;
               return;
             }
             for (const std::string& cross : ListOf(kCross, value)) {
               schema.cross.push_back(SplitNames(cross, '*'));
             }
           }});
}

// As lists, each group's name comes before its columns.
void DeclareGroups(OptionSet& set, Schema& schema) {
  static constexpr OptionSpec kGroup = {
      "group", "NAME=COLS: The columns of one of the program's groups. Repeatable."};
  const auto add = [&schema](const std::string& name, const Names& columns) {
    Require(schema.group.emplace(name, columns).second, "--group names ", Quoted{name},
            " twice; separate its columns with commas");
  };
  set.Add({kGroup, [add](const OptionValue& value) {
             if (const auto* groups = std::get_if<std::vector<Names>>(&value)) {
               for (const Names& one : *groups) add(one.at(0), {one.begin() + 1, one.end()});
               return;
             }
             for (const std::string& text : ListOf(kGroup, value)) {
               const size_t equals = std::min(text.find('='), text.size());
               const Names columns = SplitNames(text.substr(std::min(equals + 1, text.size())));
               Require(equals > 0 && !columns.empty(), "--group is ", Quoted{text},
                       ", but must be NAME=COLS, as in --group=user=user_id,age");
               add(text.substr(0, equals), columns);
             }
           }});
}

void DeclareSchema(OptionSet& set, Schema& schema) {
  set.Add(kLabel, &schema.label);
  set.Add({"positive", "WORDS: The labels that count as 1."}, &schema.positive);
  set.Add({"positive_from", "X: Labels from this number up count as 1, and the others as 0.",
           -HUGE_VAL},
          &schema.positive_from);
  set.Add({"dense",
           "COLS: Numbers, read as ln(1 + |x|) with their sign. Columns that no option names are "
           "categorical."},
          &schema.dense);
  set.Add(
      {"standardise", "COLS: Numbers, scaled to mean 0 and deviation 1 over the training data."},
      &schema.standardise);
  set.Add({"buckets", "COLS: Numbers, read as categories: 32 equally full ranges."},
          &schema.buckets);
  set.Add({"categorical", "COLS: Categories, whatever they look like or were before."},
          &schema.categorical);
  set.Add({"ignore", "COLS: Columns to leave out."}, &schema.ignore);
  set.Add({"list", "COLS: Cells that hold several categories, such as a|b or a:0.5|b:2."},
          &schema.list);
  set.Add({"id", "COLS: Whole numbers that are their own keys, and are not hashed."}, &schema.id);
  DeclareCrosses(set, schema);
  set.Add({"hour", "COLS: Timestamps, read as their hour of the day."}, &schema.hour);
  set.Add({"weekday", "COLS: Timestamps, read as their day of the week."}, &schema.weekday);
  set.Add({"time", "COL: A timestamp that ends the tables' day whenever it shows a later one."},
          &schema.time);
  set.Add({"weight", "COL: The examples' weights."}, &schema.weight);
  set.Add({"negative_rate",
           "R: Train on this share of the examples labelled 0, weighted to keep the output "
           "calibrated.",
           kLeastNegativeRate, 1},
          &schema.negative_rate);
  DeclareGroups(set, schema);
  set.Add({"schema", "FILE: What the columns are, as `hedgerow schema` prints it."}, &schema.file);
}

void DeclareOnlyTrain(OptionSet& set, TrainOptions& options) {
  set.Add({"resume", "MODEL: Start from all of this model's state."}, &options.resume);
  set.Add({"epochs", "N: How often to read the training data. Default: 1, or the program's.", 1,
           INT32_MAX},
          &options.epochs);
  set.Add(kHoldout, &options.holdout);
  set.Add({"end_day", "End the tables' day when the run ends."}, &options.end_day);
  set.Add({"day_per_file", "End the tables' day with each file of the training data."},
          &options.day_per_file);
  set.Add(
      {"patience", "N: Stop after N epochs without a better evaluation, and keep the best epoch.",
       1, INT32_MAX},
      &options.patience);
  set.Add({"stop_on", "METRIC: What --patience goes by, such as auc, logloss, pr_auc or rmse."},
          &options.stop_on);
  set.Add({"log", "FILE: Write the run's progress there, as JSON Lines."}, &options.log);
  set.Add({"tensorboard", "FOLDER: Write the run's progress there, for TensorBoard."},
          &options.tensorboard);
  set.Add(kReport, &options.report);
  set.AddFileOptions({"cache"});
}

void DeclareRatios(OptionSet& set, PruneOptions& options) {
  static constexpr OptionSpec kRatio = {
      "ratio", "R: The share of weights to prune, with one threshold; or NAME=R,... for each.", 0,
      1};
  const auto read = [&options](const OptionValue& value) {
    const Names entries = ListOf(kRatio, value);
    for (const std::string& entry : entries) {
      const size_t equals = entry.rfind('=');
      if (equals == std::string::npos) {
        Require(entries.size() == 1, "--ratio has ", Quoted{entry}, " where it needs NAME=R");
        options.ratio = NumberOf(kRatio, entry);
        continue;
      }
      const std::string name = entry.substr(0, equals);
      const double ratio = WithContext(StrCat("for ", Quoted{name}),
                                       [&] { return NumberOf(kRatio, entry.substr(equals + 1)); });
      Require(options.ratios.emplace(name, ratio).second, Quoted{name},
              " is named twice in --ratio");
    }
  };
  set.Add({kRatio, read, [&options] {
             RequireInRange(kRatio, options.ratio.value_or(0));
             for (const auto& [name, ratio] : options.ratios) RequireInRange(kRatio, ratio);
           }});
}

void DeclareSensitivity(OptionSet& set, std::vector<double>& ratios) {
  static constexpr OptionSpec kSensitivity = {
      "sensitivity", "RATIOS: Change nothing, but evaluate each parameter at these ratios.", 0, 1};
  const auto read = [&ratios](const OptionValue& value) {
    for (const std::string& text : ListOf(kSensitivity, value)) {
      ratios.push_back(NumberOf(kSensitivity, text));
    }
  };
  set.Add({kSensitivity, read, [&ratios] {
             for (const double ratio : ratios) RequireInRange(kSensitivity, ratio);
           }});
}

}  // namespace

void DeclareData(OptionSet& set, std::string_view name, std::optional<Data>& data) {
  set.Add(name == "train" ? OptionSpec{"train", "FILES: The data to train on."}
                          : OptionSpec{"data", "FILES: The data to read."},
          &data);
}

void DeclareOverrides(OptionSet& set, Overrides& overrides) {
  set.Add({"set", "PATH=VALUE: Override a field of the program, as in fc1.size=200. Repeatable."},
          &overrides);
}

void Declare(OptionSet& set, ModelOptions& options, bool is_daily) {
  if (!is_daily) set.Add(kWarmStart, &options.warm_start);
  set.Add(kSeed, &options.seed);
  DeclareSchema(set, options.schema);
}

void Declare(OptionSet& set, SaveOptions& options) {
  set.Add(kKeep, &options.keep);
  set.Add({"deltas", "N: Follow each full save with up to N that hold only what changed."},
          &options.deltas);
  set.Add(kOverwrite, &options.overwrite);
}

void DeclareTrain(OptionSet& set, TrainOptions& options, RunOptions& run, bool is_daily) {
  set.Add(kOut, &options.out);
  set.Add({"eval", "FILES: Data on which to evaluate the trained model."}, &options.eval);
  if (is_daily) {
    set.Add({"keep_partial_day", "Go on even if a file of an interrupted day is gone or changed."},
            &options.keep_partial_day);
    set.Add({"accept_day",
             "Keep the next day whose loss or calibration is far from that of the days before."},
            &options.accept_day);
  } else {
    DeclareOnlyTrain(set, options);
  }
  DeclareJoin(set, run);
  set.Add(kGroupBy, &options.group_by);
  set.Add(kBatchSize, &run.batch_size);
  set.Add({"shuffle_buffer",
           "N: Shuffle through a buffer of N examples, or with 0 not at all, whatever the program "
           "says."},
          &options.shuffle_buffer);
  set.Add({"save_every", "WHEN: Also save every N steps, or after a time such as 30s, 10m or 2h."},
          &options.save_every);
  Declare(set, options.save);
  set.Add({"export", "FOLDER: Also write a serving export there, as `export` does."},
          &options.export_to);
  set.Add(kPrecision, &options.precision);
  set.Add(kDensePrecision, &options.dense_precision);
  set.Add({"unset", "PATH: Forget an earlier override of this path. Repeatable."}, &options.unset);
  set.AddFileOptions();
  DeclareComputing(set, run);
  set.Add({"gpus", "N: Share each batch among N GPUs, from that of the place on.", 1, 64},
          &run.gpus);
  set.Add(kGpuMaxKeys, &run.gpu_max_keys);
}

void DeclareServe(OptionSet& set, RunOptions& run) {
  set.Add(kBatchSize, &run.batch_size);
  set.AddFileOptions({"separator", "decimal"});
  set.Add(kThreads, &run.threads);
  set.Add(kPlace, &run.place);
  set.Add(kDisablePasses, &run.disable_passes);
}

void Declare(OptionSet& set, NoOptions& /*options*/, RunOptions& run) {
  set.Add(kThreads, &run.threads);
}

void Declare(OptionSet& set, Schema& schema, RunOptions& run) {
  DeclareJoin(set, run);
  DeclareSchema(set, schema);
  set.AddFileOptions();
}

void Declare(OptionSet& set, EvalOptions& options, RunOptions& run) {
  set.Add(kHoldout, &options.holdout);
  set.Add(kLabel, &options.label);
  set.Add(kGroupBy, &options.group_by);
  set.Add(kReport, &options.report);
  set.Add(kOverwrite, &options.overwrite);
  DeclareScoring(set, run);
}

void Declare(OptionSet& set, ExplainOptions& options, RunOptions& run) {
  set.Add(kHoldout, &options.holdout);
  set.Add(kLabel, &options.label);
  set.Add(kReport, &options.report);
  set.Add(kOverwrite, &options.overwrite);
  DeclareJoin(set, run);
  set.AddFileOptions();
  set.Add(kThreads, &run.threads);
}

void Declare(OptionSet& set, PredictOptions& options, RunOptions& run) {
  set.Add(kFetch, &options.fetch);
  DeclareScoring(set, run);
}

void Declare(OptionSet& set, PredictTextOptions& options, RunOptions& run) {
  set.Add({"ids", "COLS: Columns of the data to print before each example's numbers."},
          &options.ids);
  set.Add({"raw_ids", "Put no ' before a cell of --ids that a spreadsheet would run."},
          &options.raw_ids);
  Declare(set, options.scores, run);
}

void Declare(OptionSet& set, ExportOptions& options, RunOptions& run) {
  set.Add(kOut, &options.out);
  set.Add(kPrecision, &options.precision);
  set.Add(kDensePrecision, &options.dense_precision);
  DeclareJoin(set, run);
  Declare(set, options.save);
  DeclareOverrides(set, options.set);
  set.Add(kThreads, &run.threads);
  set.Add(kMissing, &run.load_missing_parameter_strategy);
}

void Declare(OptionSet& set, FeedOptions& options, RunOptions& run) {
  set.Add({"feed", "FILE: JSON Lines, one step on each; - is standard input."}, &options.feed);
  set.Add(kFetch, &options.fetch);
  set.Add({"load", "MODEL: Start from all of this model's state."}, &options.load);
  set.Add(kWarmStart, &options.warm_start);
  set.Add(kOut, &options.out);
  set.Add(kSeed, &options.seed);
  set.Add(kOverwrite, &options.overwrite);
  DeclareOverrides(set, options.set);
  DeclareComputing(set, run);
  set.Add(kGpuMaxKeys, &run.gpu_max_keys);
}

void Declare(OptionSet& set, InspectOptions& options, RunOptions& run) {
  set.Add({"key", "ID: The key with this number, signed or unsigned."}, &options.key);
  set.Add(kText, &options.text);
  set.Add(kTable, &options.table);
  set.Add(kThreads, &run.threads);
}

void Declare(OptionSet& set, PruneOptions& options, RunOptions& run) {
  DeclareRatios(set, options);
  set.Add(
      {"params", "NAMES: The parameters to prune; by default, the matrices of several columns."},
      &options.params);
  set.Add({"each", "Prune each parameter to the ratio, with a threshold of its own."},
          &options.each);
  set.Add({"compact", "Store as CSR each matrix that is at least half zeros."}, &options.compact);
  set.Add({"min_count", "N: Drop the keys that were trained on fewer than N times."},
          &options.min_count);
  set.Add({"min_magnitude", "X: Drop the rows whose weights have an L2 norm below X."},
          &options.min_magnitude);
  set.Add({"max_rows", "N: Keep only each table's N rows of the largest norms."},
          &options.max_rows);
  DeclareSensitivity(set, options.sensitivity);
  DeclareData(set, "data", options.data);
  set.Add(kHoldout, &options.holdout);
  set.Add(kBatchSize, &run.batch_size);
  set.Add(kPlace, &run.place);
  set.AddFileOptions();
  DeclareEdit(set, options.edit, run);
}

void Declare(OptionSet& set, EraseOptions& options, RunOptions& run) {
  set.Add({"keys", "IDS: Keys by number, signed or unsigned, separated by commas."}, &options.keys);
  set.Add(kText, &options.text);
  set.Add(kFrom, &options.from);
  DeclareEdit(set, options.edit, run);
}

void Declare(OptionSet& set, ShrinkOptions& options, RunOptions& run) {
  set.Add({"days", "T: Remove keys unseen for T days or more; by default, as the table is set.", 1},
          &options.days);
  DeclareEdit(set, options.edit, run);
}

void Declare(OptionSet& set, ImportRowsOptions& options, RunOptions& run) {
  set.Add(kFrom, &options.from);
  DeclareEdit(set, options.edit, run);
}

void Declare(OptionSet& set, ExportRowsOptions& options, RunOptions& run) {
  set.Add(kOut, &options.out);
  set.Add(kTable, &options.table);
  set.Add(kOverwrite, &options.overwrite);
  set.Add(kThreads, &run.threads);
}

void Declare(OptionSet& set, ImportLegacyOptions& options, RunOptions& run) {
  set.Add(kParameter, &options.parameter);
  set.Add(kLayout, &options.layout);
  set.Add(kOut, &options.out);
  set.Add(kMissing, &run.load_missing_parameter_strategy);
  DeclareData(set, "data", options.data);
  set.AddFileOptions({"format"});
  set.Add(kSeed, &options.seed);
  DeclareOverrides(set, options.set);
  Declare(set, options.save);
  set.Add(kThreads, &run.threads);
}

void Declare(OptionSet& set, ExportLegacyOptions& options, RunOptions& run) {
  set.Add(kOut, &options.out);
  set.Add(kParameter, &options.parameter);
  set.Add(kLayout, &options.layout);
  set.Add({"precision", "NAME: fp32 or fp64. Default: fp32."}, &options.precision);
  set.Add(kOverwrite, &options.overwrite);
  set.Add(kThreads, &run.threads);
}

void Declare(OptionSet& set, MergeOptions& options, RunOptions& run) {
  set.Add(kOut, &options.out);
  set.Add(kKeep, &options.keep);
  set.Add(kOverwrite, &options.overwrite);
  set.Add(kThreads, &run.threads);
}

void Declare(OptionSet& set, ApplyOptions& options, RunOptions& run) {
  set.Add(kKeep, &options.keep);
  set.Add(kOverwrite, &options.overwrite);
  set.Add(kThreads, &run.threads);
}

void Declare(OptionSet& set, RollbackOptions& options, RunOptions& run) {
  set.Add({"to", "GENERATION: The one to go back to, as `verify` lists them."}, &options.to);
  set.Add({"day", "Go back to before the last day that `daily` finished or began."}, &options.day);
  set.Add(kThreads, &run.threads);
}

void Declare(OptionSet& set, CheckOptions& options, RunOptions& /*run*/) {
  set.Add(kExpand, &options.expand);
  DeclareOverrides(set, options.set);
}

void Declare(OptionSet& set, GraphOptions& options, RunOptions& run) {
  set.Add(kExpand, &options.expand);
  set.Add({"plan", "Show what a training step really runs, after all passes."}, &options.plan);
  DeclareOverrides(set, options.set);
  set.Add(kPlace, &run.place);
  set.Add(kDisablePasses, &run.disable_passes);
}

void Declare(OptionSet& set, OpsOptions& options, RunOptions& /*run*/) {
  set.Add({"markdown", "Give the whole reference, as the manual has it."}, &options.markdown);
}

void Declare(OptionSet& set, SynthOptions& options, RunOptions& run) {
  set.Add({"rows", "N: Rows to write. Default: 100000."}, &options.rows);
  set.Add({"first_row", "N: The row to start at, so that a test file can follow a training file."},
          &options.first_row);
  set.Add(kSeed, &options.seed);
  set.Add(kOut, &options.out);
  set.Add(kOverwrite, &options.overwrite);
  set.Add(kThreads, &run.threads);
}

}  // namespace hedgerow::jobs
