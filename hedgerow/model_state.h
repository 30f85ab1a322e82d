#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "executor/passes/compile.h"
#include "executor/state/model.h"
#include "framework/checkpoint/saved_model.h"
#include "hedgerow/call.h"

namespace hedgerow::api {

// What a model has learned: nothing yet, a saved model that is read as it is needed, or all of the
// state in memory. Threads may share the const calls and WeightsFor; the others run alone.
class ModelState {
 public:
  ModelState(const hedgerow::Program& program, ModelOptions options);
  // `program` is the saved one, with any overrides.
  ModelState(const hedgerow::Program& program, SavedModel saved);

  // These refuse a model that has seen no data.
  const proto::Manifest& manifest() const;
  // For a scoring plan. It holds until the next Train.
  std::shared_ptr<hedgerow::Model> WeightsFor(const Plan& plan);
  void Save(const std::string& folder, const SaveOptions& options);
  TableRows ReadRows(const std::string& name);

  std::vector<std::string> Labels() const;
  const Densities& densities() const { return compile_.densities; }

  TrainResult Train(Call& call, const TrainOptions& options);

 private:
  bool is_new() const { return !saved_ && !trained_; }
  proto::DataSchema SettleSchema(const Dataset& source, const SavedModel* warm_start,
                                 double holdout) const;
  std::unique_ptr<hedgerow::Model> Start(const Plan& plan, const SavedModel* warm_start,
                                         const FileOptions& notes) const;

  // It outlives this object.
  const hedgerow::Program* program_;
  ModelOptions options_;
  CompileOptions compile_;
  // What a save keeps beside the variables.
  proto::Manifest manifest_;
  std::shared_ptr<hedgerow::Model> trained_;
  // The id of the state that it was last loaded from or saved as, which it may replace.
  std::optional<uint64_t> origin_;
  // Who may read all that it is made from.
  Readers readers_;

  std::optional<SavedModel> saved_;
  std::mutex loading_;
  // A scoring plan keeps only the variables that it reads, so one set may not serve all plans.
  std::vector<std::shared_ptr<hedgerow::Model>> loaded_;
};

}  // namespace hedgerow::api
