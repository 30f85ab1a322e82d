#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/checkpoint/saved_model.h"
#include "framework/checkpoint/table_delta.h"
#include "jobs/scoring/scorer.h"
#include "jobs/serving/protocol.h"
#include "jobs/serving/request_reader.h"

namespace hedgerow::serve {

struct ModelOptions {
  // Overrides of the saved program, each as PATH=VALUE.
  std::vector<std::string> assignments = {};
  std::vector<std::string> disabled_passes = {};
  // Only the separator and the decimal mark count.
  FileOptions text = {};
};

// One version of a model, with all that it needs to score requests, for one thread at a time.
class ServedModel {
 public:
  // Loads all of `saved`, whose folder is `path`.
  ServedModel(const SavedModel& saved, const std::string& path, const ModelOptions& options);
  // Loads the parameters of `saved`, and the rows that `deltas` have changed since `parent`, which
  // may go on scoring meanwhile. TakeTablesOf must follow.
  ServedModel(const SavedModel& saved, const std::string& path, const ModelOptions& options,
              const ServedModel& parent, std::span<const checkpoint::Generation> deltas);
  ServedModel(const ServedModel&) = delete;
  ServedModel& operator=(const ServedModel&) = delete;
  ~ServedModel() = default;

  // Whether the program of a later delta reads tables as this one does, and so can take them over.
  bool CanGiveTablesTo(const proto::Manifest& delta) const;
  // Moves the parent's tables here and changes their rows. The parent can score no more; if this
  // throws, for lack of memory, neither can.
  void TakeTablesOf(ServedModel& parent);

  const ModelInfo& info() const { return info_; }

  // Scores at least one row in one step. Returns info().width numbers for each row, which last
  // until the next call.
  std::span<const float> Score(std::span<const RequestRows> parts);
  // The unknown values among the rows of the last call.
  const Unseen& unseen() const { return context_->unseen(); }

 private:
  // Compiles the program and creates the model's variables, but loads no weights.
  ServedModel(const proto::Manifest& manifest, const std::string& path, const ModelOptions& options,
              Attachments side_tables);
  void Bind();

  Program program_;
  std::string scoring_program_;
  Scorer scorer_;
  Attachments side_tables_;
  RequestReader reader_;
  BatchMeta batch_meta_;
  Model model_;
  ModelInfo info_;
  std::map<std::string, checkpoint::TableDelta> table_deltas_;
  Batch batch_;
  // It is made once the model has its tables.
  std::optional<ScoringContext> context_;
};

}  // namespace hedgerow::serve
