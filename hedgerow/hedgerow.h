#pragma once

#include <memory>
#include <string_view>

#include "jobs/interface/jobs.h"

// The library's interface; docs/guides/library.md shows it in use. jobs/interface/ has the options
// and results. An option means what the flag of the same name does, and equal options give the bits
// that the `hedgerow` command gives.
//
// Later releases only add names, and fields at the end of a struct. A wrong option, program, datum
// or model throws InputError, and any other failure Error.
namespace hedgerow {
struct Program;
}  // namespace hedgerow

namespace hedgerow::api {

using ::hedgerow::Error;
using ::hedgerow::InputError;

using jobs::Categories, jobs::Column, jobs::Columns, jobs::Data, jobs::Files, jobs::Names,
    jobs::SideData, jobs::Overrides, jobs::Schema;

using jobs::ApplyOptions, jobs::CheckOptions, jobs::EditOptions, jobs::EraseOptions,
    jobs::EvalOptions, jobs::ExplainOptions, jobs::ExportLegacyOptions, jobs::ExportOptions,
    jobs::ExportRowsOptions, jobs::FeedOptions, jobs::GraphOptions, jobs::ImportLegacyOptions,
    jobs::ImportRowsOptions, jobs::InspectOptions, jobs::MergeOptions, jobs::ModelOptions,
    jobs::OpsOptions, jobs::PruneOptions, jobs::RollbackOptions, jobs::RunOptions,
    jobs::SaveOptions, jobs::ShrinkOptions, jobs::SynthOptions, jobs::TrainOptions;

using jobs::Cancelled, jobs::Evaluation, jobs::Matrix, jobs::Progress, jobs::Report,
    jobs::TableRows, jobs::TrainResult;

// The commands that work on folders and files.
using jobs::Apply, jobs::Check, jobs::DescribeOps, jobs::DescribeSchema, jobs::Diff,
    jobs::DrawGraph, jobs::Erase, jobs::Export, jobs::ExportLegacy, jobs::ExportRows,
    jobs::ImportLegacy, jobs::ImportRows, jobs::Inspect, jobs::Merge, jobs::Prune, jobs::Rollback,
    jobs::Run, jobs::Shrink, jobs::Synth, jobs::Verify;

// Such as "0.1.0".
std::string Version();

// Loads a library of operators, optimizers or hooks. Call it while no other thread uses Hedgerow.
void LoadPlugin(const std::string& path);

// What a model computes and how it learns. It never changes, and copies are cheap.
class Program {
 public:
  // From a .pbtxt or .pb file, or by the name of a shipped model, such as "fm".
  static Program Load(const std::string& name_or_path, const Overrides& overrides = {});
  static Program Parse(std::string_view text, const Overrides& overrides = {});

  const std::string& name() const;
  // What Parse reads back.
  std::string Text() const;

  // Whether it chooses its own epochs by the size of the data.
  bool HasSchedule() const;

  struct Loss {
    // The operator's name in an override, and the variable that holds its scores.
    std::string name;
    std::string scores;
    // What its labels are: "binary", "classes" or "value", or "any" if it follows the label.
    std::string kind;
  };
  // Its operators that are losses, in order.
  std::vector<Loss> Losses() const;

 private:
  friend class Model;
  Program(std::shared_ptr<const hedgerow::Program> program, std::string source)
      : program_(std::move(program)), source_(std::move(source)) {}

  std::shared_ptr<const hedgerow::Program> program_;
  // The name or path that it was loaded by, if any.
  std::string source_;
};

// A program with its schema and all that it has learned. Any call is safe from any thread. Calls of
// Predict, Fetch and Evaluate run side by side; the others wait to run alone.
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

  // Goes on from the present state, reading `data` from its start, or from the state of `resume`.
  // If it fails or is cancelled, the steps already taken stay.
  TrainResult Train(const Data& data, const TrainOptions& options = {}, const RunOptions& run = {});
  // Trains the model in `out` on the days that it lacks, and becomes that model. If the folder
  // holds none, it starts from this one.
  TrainResult Daily(const Data& data, const TrainOptions& options, const RunOptions& run = {});

  Evaluation Evaluate(const Data& data, const RunOptions& run = {},
                      const EvalOptions& options = {}) const;
  // Each column's importance, on data that the model has not been trained on.
  Report Explain(const Data& data, const ExplainOptions& options = {},
                 const RunOptions& run = {}) const;
  // A row for each example, in order. The data needs no label.
  Matrix Predict(const Data& data, const RunOptions& run = {}) const;
  // The same for another FP32 variable of the program, such as one tower's embedding.
  Matrix Fetch(const std::string& variable, const Data& data, const RunOptions& run = {}) const;

  // Makes this the folder's model, atomically. Refuses a folder that holds anything but a model.
  void Save(const std::string& folder, const SaveOptions& options = {}) const;
  Report Export(const ExportOptions& options, const RunOptions& run = {});

  // These four work through a copy in TMPDIR. Without `out`, an edit changes this model, and no
  // folder until it is saved.
  Report Inspect(const InspectOptions& options = {}, const RunOptions& run = {}) const;
  Report Prune(PruneOptions options, const RunOptions& run = {});
  Report Shrink(const ShrinkOptions& options = {}, const RunOptions& run = {});
  Report ImportRows(const ImportRowsOptions& options, const RunOptions& run = {});

  // Of a table in rising order of key, or of a dense parameter, whose keys count its rows. "" names
  // the only table.
  TableRows ReadRows(const std::string& name = {}) const;
  // A row for each of these values of a column, in their order. It is NaN for one that has none.
  TableRows RowsOf(const std::string& column, const Names& ids, const std::string& name = {}) const;
  // The key that the tables have for this text in that column. For buckets, hours and weekdays, the
  // text is their number.
  uint64_t Key(const std::string& column, std::string_view text) const;

  // The columns that hold labels. Until it has seen data, those that its options or its warm start
  // name.
  std::vector<std::string> Labels() const;
  // What `hedgerow schema` prints of it.
  std::string SchemaText() const;
  Program program() const;

 private:
  class Impl;
  explicit Model(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace hedgerow::api
