#include <mutex>
#include <shared_mutex>
#include <utility>

#include "data/cells.h"
#include "hedgerow/hedgerow.h"
#include "jobs/editing/keys.h"
#include "jobs/model_jobs.h"

namespace hedgerow::api {
namespace {

using jobs::ModelState;

uint64_t KeyIn(const ModelState& state, const std::string& column, std::string_view text) {
  state.RequireTrained();
  return KeyOfCell(state.manifest.schema(), column, TrimCell(text));
}

}  // namespace

// Keeps threads apart, and spells the options in errors as a caller gives them.
class Model::Impl {
 public:
  explicit Impl(ModelState state) : state_(std::move(state)) { state_.is_kept = true; }

  template <typename Body>
  auto Alone(const Body& body) try {
    const std::lock_guard queue(turnstile_);
    const std::lock_guard lock(access_);
    return body(state_);
  } catch (const Error&) {
    jobs::RethrowAsKeywords();
  }

  template <typename Body>
  auto Shared(const Body& body) try {
    std::unique_lock queue(turnstile_);
    const std::shared_lock lock(access_);
    queue.unlock();
    return body(std::as_const(state_));
  } catch (const Error&) {
    jobs::RethrowAsKeywords();
  }

  // Runs a job that needs a folder. With `in_memory`, the model becomes what the job leaves there.
  Report Edit(bool in_memory, const SaveOptions& save, RunOptions run,
              FunctionRef<Report(const std::string&, const RunOptions&)> job) {
    return Alone([&](ModelState& state) {
      if (in_memory) {
        jobs::RefuseGiven({{"keep", save.keep.has_value()},
                           {"deltas", save.deltas != 0},
                           {"overwrite", save.overwrite}},
                          "needs --out, as an edit in memory saves nothing");
        // It would tell of the private copy's save.
        run.on_status = nullptr;
      }
      return state.OnCopy(in_memory, [&](const std::string& folder) { return job(folder, run); });
    });
  }

 private:
  ModelState state_;
  std::shared_mutex access_;
  // Held while waiting for access, or else steady scoring would keep Train waiting for ever.
  std::mutex turnstile_;
};

Model::Model(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Model::Model(const Program& program, ModelOptions options)
    : Model(std::make_unique<Impl>(
          ModelState{.choice = {program.source_, program.program_->overrides, program.program_},
                     .options = std::move(options)})) {}
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Model Model::Load(const std::string& folder, const Overrides& overrides) try {
  return Model(std::make_unique<Impl>(ModelState::Open(folder, overrides, /*may_train=*/true)));
} catch (const Error&) {
  jobs::RethrowAsKeywords();
}

TrainResult Model::Train(const Data& data, const TrainOptions& options, const RunOptions& run) {
  return impl_->Alone([&](ModelState& state) { return jobs::Train(state, data, options, run); });
}

TrainResult Model::Daily(const Data& data, const TrainOptions& options, const RunOptions& run) {
  return impl_->Alone([&](ModelState& state) { return jobs::Daily(state, data, options, run); });
}

Evaluation Model::Evaluate(const Data& data, const RunOptions& run,
                           const EvalOptions& options) const {
  return impl_->Shared([&](auto& state) { return jobs::Evaluate(state, data, options, run); });
}

Report Model::Explain(const Data& data, const ExplainOptions& options,
                      const RunOptions& run) const {
  return impl_->Shared([&](auto& state) { return jobs::Explain(state, data, options, run); });
}

Matrix Model::Predict(const Data& data, const RunOptions& run) const {
  return Fetch("", data, run);
}

Matrix Model::Fetch(const std::string& variable, const Data& data, const RunOptions& run) const {
  Matrix result;
  const auto take = [&](const Batch& batch, std::span<const LoDTensor* const> values) {
    const LoDTensor& value = *values.front();
    Require(value.dtype() == DataType::kFp32, Quoted{variable}, " is not FP32");
    result.rows += batch.examples;
    result.width = value.size() / batch.examples;
    result.values.insert(result.values.end(), value.data(), value.data() + value.size());
  };
  const jobs::PredictOptions options{.fetch = variable.empty() ? Names() : Names{variable}};
  impl_->Shared([&](auto& state) { jobs::Predict(state, data, options, run, take); });
  return result;
}

void Model::Save(const std::string& folder, const SaveOptions& options) const {
  impl_->Alone([&](ModelState& state) { state.Save(folder, options); });
}

Report Model::Export(const ExportOptions& options, const RunOptions& run) {
  return impl_->Alone([&](ModelState& state) { return jobs::Export(state, options, run); });
}

Report Model::Inspect(const InspectOptions& options, const RunOptions& run) const {
  return impl_->Alone([&](ModelState& state) {
    return state.OnCopy(false, [&](auto& folder) { return jobs::Inspect(folder, options, run); });
  });
}

Report Model::Prune(PruneOptions options, const RunOptions& run) {
  const bool edits = options.edit.out.empty() && options.sensitivity.empty();
  return impl_->Edit(edits, options.edit.save, run, [&](auto& folder, auto& how) {
    if (edits) options.edit.out = folder;
    return jobs::Prune(folder, options, how);
  });
}

Report Model::Shrink(const ShrinkOptions& options, const RunOptions& run) {
  return impl_->Edit(options.edit.out.empty(), options.edit.save, run,
                     [&](auto& folder, auto& how) { return jobs::Shrink(folder, options, how); });
}

Report Model::ImportRows(const ImportRowsOptions& options, const RunOptions& run) {
  return impl_->Edit(
      options.edit.out.empty(), options.edit.save, run,
      [&](auto& folder, auto& how) { return jobs::ImportRows(folder, options, how); });
}

TableRows Model::ReadRows(const std::string& name) const {
  return impl_->Alone([&](ModelState& state) { return jobs::ReadRows(state, name, nullptr); });
}

TableRows Model::RowsOf(const std::string& column, const Names& ids,
                        const std::string& name) const {
  return impl_->Alone([&](ModelState& state) {
    std::vector<uint64_t> keys;
    keys.reserve(ids.size());
    for (const std::string& id : ids) keys.push_back(KeyIn(state, column, id));
    return jobs::ReadRows(state, name, &keys);
  });
}

uint64_t Model::Key(const std::string& column, std::string_view text) const {
  return impl_->Shared([&](auto& state) { return KeyIn(state, column, text); });
}

std::vector<std::string> Model::Labels() const {
  return impl_->Shared([](auto& state) { return state.Labels(); });
}

std::string Model::SchemaText() const {
  return impl_->Shared([](auto& state) { return jobs::SchemaText(state); });
}

Program Model::program() const {
  return impl_->Shared([](const ModelState& state) {
    return state.program ? Program(state.program, "")
                         : Program(state.choice.read, state.choice.name);
  });
}

}  // namespace hedgerow::api
