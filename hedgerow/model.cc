#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "data/cells.h"
#include "hedgerow/model_state.h"
#include "hedgerow/program_impl.h"
#include "jobs/editing/keys.h"
#include "jobs/scoring/evaluator.h"
#include "jobs/scoring/scorer.h"
#include "jobs/setup/data_setup.h"
#include "jobs/setup/model_setup.h"

namespace hedgerow::api {
namespace {

Evaluation::Metrics DefinedMetrics(const Metrics& metrics) {
  Evaluation::Metrics defined;
  for (const MetricField& field : kMetricFields) {
    if (const std::optional<double>& value = metrics.*field.value) {
      defined.emplace(field.key, *value);
    }
  }
  return defined;
}

}  // namespace

// Keeps threads apart, and compiles each way of scoring once.
class Model::Impl {
 public:
  template <typename Origin>
  Impl(Program program, Origin origin)
      : program_(std::move(program)), state_(program_.impl_->program, std::move(origin)) {}

  const Program& program() const { return program_; }

  template <typename Body>
  auto Alone(const Body& body) {
    const std::lock_guard queue(turnstile_);
    const std::lock_guard lock(access_);
    return body(state_);
  }

  template <typename Body>
  auto Shared(const Body& body) {
    std::unique_lock queue(turnstile_);
    const std::shared_lock lock(access_);
    queue.unlock();
    return body(state_);
  }

  // Call these two within Shared. `variable` is empty for the program's output.
  Matrix Score(Call& call, const std::string& variable) {
    Dataset source = Open(call);
    const Scorer& scorer = ScorerFor(source.schema, call, variable);
    scorer.IgnoreUnusedColumns(source.schema);
    Matrix result;
    scorer.Score(*state_.WeightsFor(scorer.plan()), source,
                 [&](const Batch& batch, std::span<const LoDTensor* const> values) {
                   const LoDTensor& value = *values.front();
                   Require(value.dtype() == DataType::kFp32, Quoted{variable}, " is not FP32");
                   result.rows += batch.examples;
                   result.width = value.size() / batch.examples;
                   result.values.insert(result.values.end(), value.data(),
                                        value.data() + value.size());
                 });
    return result;
  }

  Evaluation Evaluate(Call& call) {
    const Dataset source = Open(call);
    const Evaluator evaluator(program_.impl_->program, source.schema, ScoringOptions(call));
    const EvalReport report = evaluator.Evaluate(*state_.WeightsFor(evaluator.plan()), source);
    Evaluation result{report.examples, DefinedMetrics(report)};
    for (const TaskReport& task : report.tasks) {
      result.by_label.emplace(task.task.label, DefinedMetrics(task));
    }
    return result;
  }

 private:
  Dataset Open(Call& call) const {
    Dataset source = call.Open(state_.manifest().schema());
    DescribeIfUnknown(source);
    return source;
  }

  CompileOptions ScoringOptions(const Call& call) const {
    return {.place = call.place().value_or(Place()), .densities = state_.densities()};
  }

  const Scorer& ScorerFor(const proto::DataSchema& schema, const Call& call,
                          const std::string& variable) {
    CompileOptions options = ScoringOptions(call);
    if (!variable.empty()) options.fetches = {variable};
    // A model that was saved by `run` has no schema, and takes that of each call's data.
    const bool has_schema = !state_.manifest().schema().column().empty();
    const std::vector<std::string> key = {variable, StrCat(*options.place),
                                          has_schema ? "" : schema.SerializeAsString()};
    const std::lock_guard lock(compiling_);
    return scorers_.try_emplace(key, program_.impl_->program, schema, options).first->second;
  }

  Program program_;
  ModelState state_;
  std::shared_mutex access_;
  // Held while waiting for access, or else steady scoring would keep Train waiting for ever.
  std::mutex turnstile_;
  std::mutex compiling_;
  std::map<std::vector<std::string>, Scorer> scorers_;
};

Model::Model(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Model::Model(const Program& program, ModelOptions options)
    : impl_(std::make_unique<Impl>(program, std::move(options))) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Model Model::Load(const std::string& folder, const Overrides& overrides) {
  SavedModel saved(LocalFileSystem(), folder);
  Program program(std::make_shared<Program::Impl>(
      Program::Impl{SavedProgram(saved.manifest(), folder, overrides, /*may_train=*/true)}));
  return Model(std::make_unique<Impl>(std::move(program), std::move(saved)));
}

TrainResult Model::Train(Data data, const TrainOptions& options, const RunOptions& run) {
  Call call(data, run);
  TrainResult result;
  impl_->Alone([&](ModelState& state) { call.Run([&] { result = state.Train(call, options); }); });
  return result;
}

Evaluation Model::Evaluate(Data data, const RunOptions& run) const {
  Call call(data, run);
  Evaluation result;
  impl_->Shared([&](ModelState& /*state*/) { call.Run([&] { result = impl_->Evaluate(call); }); });
  return result;
}

Matrix Model::Predict(Data data, const RunOptions& run) const { return Fetch("", data, run); }

Matrix Model::Fetch(const std::string& variable, Data data, const RunOptions& run) const {
  Call call(data, run);
  Matrix result;
  impl_->Shared(
      [&](ModelState& /*state*/) { call.Run([&] { result = impl_->Score(call, variable); }); });
  return result;
}

void Model::Save(const std::string& folder, const SaveOptions& options) const {
  impl_->Alone([&](ModelState& state) { state.Save(folder, options); });
}

TableRows Model::ReadRows(const std::string& name) const {
  return impl_->Alone([&](ModelState& state) { return state.ReadRows(name); });
}

uint64_t Model::Key(const std::string& column, std::string_view text) const {
  return impl_->Shared([&](const ModelState& state) {
    return KeyOfCell(state.manifest().schema(), column, TrimCell(text));
  });
}

std::vector<std::string> Model::Labels() const {
  return impl_->Shared([](const ModelState& state) { return state.Labels(); });
}

Program Model::program() const { return impl_->program(); }

}  // namespace hedgerow::api
