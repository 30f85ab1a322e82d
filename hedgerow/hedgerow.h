#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "framework/base/error.h"

// The library's interface; docs/library.md shows it in use. A setting means what the flag of the
// same name does, and equal settings give the bits that the `hedgerow` command gives.
//
// Later releases only add names, and fields at the end of a struct. A wrong setting, program, datum
// or model throws InputError, and any other failure Error.
namespace hedgerow::api {

using ::hedgerow::Error;
using ::hedgerow::InputError;

// See RunOptions::cancel.
class Cancelled : public Error {
 public:
  using Error::Error;
};

// Such as "0.1.0".
std::string Version();

// Loads a library of operators, optimizers or hooks. Call it while no other thread uses Hedgerow.
void LoadPlugin(const std::string& path);

// Each is PATH=VALUE, as for --set.
using Overrides = std::vector<std::string>;

// What a model computes and how it learns. It never changes, and copies are cheap.
class Program {
 public:
  // From a .pbtxt or .pb file, or by the name of a shipped model, such as "fm".
  static Program Load(const std::string& name_or_path, const Overrides& overrides = {});
  static Program Parse(std::string_view text, const Overrides& overrides = {});

  const std::string& name() const;
  // What Parse reads back.
  std::string Text() const;

 private:
  friend class Model;
  struct Impl;
  explicit Program(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

// Examples on disk. What is left unset is worked out from the files.
struct Files {
  // Files, folders and patterns, or "-" for standard input.
  std::vector<std::string> paths;
  std::string format = {};
  std::string encoding = {};
  std::optional<bool> header = {};
  std::optional<char> separator = {};
  // '.' or ','.
  std::optional<char> decimal = {};
  int64_t max_bad_lines = 0;
  std::string cache = {};
};

// Text with few distinct values: each code is an index into `names`, or negative for no value.
struct Categories {
  std::vector<std::string> names;
  std::vector<int32_t> codes;
};

// It is read as the same column of a CSV file would be. NaN and "" are empty cells, and a float is
// spelt as Python spells it, so the category 3.0 is not the category 3.
struct Column {
  std::string name;
  std::variant<std::vector<float>, std::vector<double>, std::vector<int64_t>, std::vector<uint64_t>,
               std::vector<std::string>, Categories>
      values;
};

// Examples in memory, in columns of equal length. A model finds its columns by name.
using Columns = std::vector<Column>;

// An argument that refers to either kind of examples, and owns neither.
class Data {
 public:
  // NOLINTBEGIN(google-explicit-constructor): it only stands for its argument
  Data(const Files& files) : files_(&files) {}
  Data(const Columns& columns) : columns_(&columns) {}
  // NOLINTEND(google-explicit-constructor)

  // One of these is null.
  const Files* files() const { return files_; }
  const Columns* columns() const { return columns_; }

 private:
  const Files* files_ = nullptr;
  const Columns* columns_ = nullptr;
};

// What the columns are, as in docs/schema.md. Those that nothing names are categorical.
struct Schema {
  // Columns' names, numbers from 1, or ranges of either.
  using Names = std::vector<std::string>;

  Names label = {};
  Names dense = {};
  Names standardise = {};
  Names buckets = {};
  Names ignore = {};
  Names list = {};
  Names id = {};
  Names hour = {};
  Names weekday = {};
  Names time = {};
  Names weight = {};
  std::vector<Names> cross = {};
  std::map<std::string, Names> group = {};
  std::vector<std::string> positive = {};
  std::optional<double> positive_from = {};
  std::optional<double> negative_rate = {};
  // A schema's file, as for --schema. The other fields win over it.
  std::string file = {};
  Names categorical = {};
};

struct ModelOptions {
  Schema schema = {};
  // 0 draws one from the system.
  uint64_t seed = 1;
  // A saved model, from which to take whatever fits the program.
  std::string warm_start = {};
};

struct TrainOptions {
  int64_t epochs = 1;
  // By default the one that the model was last given, or else the program's.
  std::optional<int64_t> shuffle_buffer = {};
  bool end_day = false;
  // The share of the examples to leave out. By default the model's, and 0 clears that.
  std::optional<double> holdout = {};
};

struct RunOptions {
  // By default 1,024, or in training the one that the model was last given.
  std::optional<int64_t> batch_size = {};
  // 0 is for the cores available. While calls overlap, the lowest other number holds for all.
  int threads = 0;
  // "cpu", "gpu" or "gpu:N". By default the CPU, unless a program that trains asks for a GPU.
  std::string place = {};
  // Once another thread or a signal handler sets it, the call soon throws Cancelled.
  const std::atomic<bool>* cancel = nullptr;
  // Takes what the command would print as warnings, one at a time, on any thread. It must neither
  // throw nor use the model.
  std::function<void(const std::string&)> on_note = {};
};

struct SaveOptions {
  // How many states stay, for `hedgerow rollback`. By default the folder's own number, or else 2.
  std::optional<int64_t> keep = {};
  // Lets the model replace an export, or a model of `daily` that it was not loaded from.
  bool overwrite = false;
};

struct TrainResult {
  int64_t examples = 0;
  double seconds = 0;
  // The rows of all tables.
  int64_t keys = 0;
  // The mean over the last epoch.
  std::optional<double> loss = {};
  uint64_t seed = 0;
};

struct Evaluation {
  // By the names in docs/metrics.md, such as "auc" and "logloss". Undefined ones are left out.
  using Metrics = std::map<std::string, double>;

  int64_t examples = 0;
  // With several labels, the means over them.
  Metrics metrics = {};
  std::map<std::string, Metrics> by_label = {};
};

// In row-major order.
struct Matrix {
  int64_t rows = 0;
  int64_t width = 0;
  std::vector<float> values = {};
};

struct TableRows {
  // In rising order, one for each row of `weights`.
  std::vector<uint64_t> keys = {};
  Matrix weights = {};
};

// A program with its schema and all that it has learned. Any call is safe from any thread. Calls of
// Predict, Fetch and Evaluate run side by side; Train, Save and ReadRows wait to run alone.
class Model {
 public:
  // It has no weights until Train has seen data, which settles the schema.
  explicit Model(const Program& program, ModelOptions options = {});
  // Keeps the folder's files open, so it may then be replaced or removed. The first call that needs
  // weights reads them, and scoring leaves the optimizers' state on disk.
  static Model Load(const std::string& folder, const Overrides& overrides = {});

  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  // Goes on from the present state, reading `data` from its start. If it fails or is cancelled, the
  // steps already taken stay.
  TrainResult Train(Data data, const TrainOptions& options = {}, const RunOptions& run = {});

  Evaluation Evaluate(Data data, const RunOptions& run = {}) const;
  // A row for each example, in order. The data needs no label.
  Matrix Predict(Data data, const RunOptions& run = {}) const;
  // The same for another FP32 variable of the program, such as one tower's embedding.
  Matrix Fetch(const std::string& variable, Data data, const RunOptions& run = {}) const;

  // Makes this the folder's model, atomically. Refuses a folder that holds anything but a model.
  void Save(const std::string& folder, const SaveOptions& options = {}) const;

  // Of a table, or of a dense parameter, whose keys count its rows. "" names the only table.
  TableRows ReadRows(const std::string& name = {}) const;
  // The key that the tables have for this text in that column. For buckets, hours and weekdays, the
  // text is their number.
  uint64_t Key(const std::string& column, std::string_view text) const;

  // The columns that hold labels. Until it has seen data, those that its options or its warm start
  // name.
  std::vector<std::string> Labels() const;
  Program program() const;

 private:
  class Impl;
  explicit Model(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace hedgerow::api
