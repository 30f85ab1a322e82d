#include "jobs/serving/model_follower.h"

#include <algorithm>

namespace hedgerow::serve {

ModelFollower::ModelFollower(FileSystem& files, const std::string& path, ModelOptions options,
                             ScoringQueue& queue, Metrics& metrics, Log log)
    : folder_(files, path),
      options_(std::move(options)),
      queue_(&queue),
      metrics_(&metrics),
      log_(std::move(log)) {}

void ModelFollower::Start() {
  if (!folder_.IsGeneration()) return Install(LoadHead());
  const SavedModel saved(folder_.files(), folder_.path());
  Install({std::make_unique<ServedModel>(saved, folder_.path(), options_)});
}

void ModelFollower::Poll() {
  if (!served_entry_) return;
  std::optional<checkpoint::Pointer> pointer;
  try {
    pointer = folder_.ReadPointer();
    if (served_ != nullptr && pointer->kept.back() == served_entry_) return failure_.reset();
    if (failure_ && failure_->pointer == pointer && Clock::now() < failure_->retry_at) return;
    Version version = LoadHead();
    const ModelInfo info = version.model->info();
    const std::string how = version.deltas == 0   ? "loaded whole"
                            : version.deltas == 1 ? "from 1 delta"
                                                  : StrCat("from ", version.deltas, " deltas");
    Install(std::move(version));
    failure_.reset();
    log_(LogLevel::kInfo,
         StrCat("Now serving ", Quoted{info.name}, " at version ", info.version, ", ", how, "."));
  } catch (const std::bad_alloc&) {
    NoteFailure(std::move(pointer), "out of memory");
  } catch (const std::exception& error) {
    NoteFailure(std::move(pointer), error.what());
  }
}

ModelFollower::Version ModelFollower::LoadHead() const {
  std::optional<SavedModel> saved;
  std::vector<checkpoint::Generation> deltas;
  Version version;
  folder_.ReadStably([&](const checkpoint::Pointer& pointer) {
    saved.emplace(folder_.files(), folder_.path());
    deltas = DeltasSinceServed(pointer);
    Require(folder_.ReadPointer() == pointer, folder_.path(), ": it changed while it was opened");
    version.entry = pointer.kept.back();
  });
  const SavedModel& head = saved.value();  // NOLINT(bugprone-unchecked-optional-access): set above
  if (deltas.empty() || !served_->CanGiveTablesTo(head.manifest())) {
    version.model = std::make_unique<ServedModel>(head, folder_.path(), options_);
  } else {
    version.model = std::make_unique<ServedModel>(head, folder_.path(), options_, *served_, deltas);
    version.deltas = std::ssize(deltas);
  }
  return version;
}

// Returns none unless the newest save descends from the served one. Opening that save has checked
// the order of its deltas.
std::vector<checkpoint::Generation> ModelFollower::DeltasSinceServed(
    const checkpoint::Pointer& pointer) const {
  std::vector<checkpoint::Generation> deltas;
  if (served_ == nullptr) return deltas;
  const auto chain = std::span(pointer.kept).subspan(pointer.BaseOf(pointer.head()));
  const auto served =
      std::ranges::find_if(chain, [&](const Entry& entry) { return entry == served_entry_; });
  if (served == chain.end()) return deltas;
  for (const Entry& entry : std::span(served + 1, chain.end()))
    deltas.emplace_back(folder_.files(), folder_.PathOf(entry.number), entry.manifest_checksum);
  return deltas;
}

void ModelFollower::Install(Version version) {
  // The old model is freed here, and not while requests wait.
  std::unique_ptr<ServedModel> old;
  served_ = nullptr;
  queue_
      ->Submit([&](std::unique_ptr<ServedModel>& model) {
        old = std::move(model);
        if (version.deltas > 0) version.model->TakeTablesOf(*old);
        served_ = version.model.get();
        model = std::move(version.model);
      })
      .get();
  served_entry_ = version.entry;
  metrics_->CountUpdate(version.deltas > 0 ? Metrics::Update::kDelta : Metrics::Update::kFull);
}

void ModelFollower::NoteFailure(std::optional<checkpoint::Pointer> pointer,
                                const std::string& message) {
  constexpr Clock::duration kFirstPause = std::chrono::milliseconds(250);
  constexpr Clock::duration kLongestPause = std::chrono::minutes(1);
  metrics_->CountUpdate(Metrics::Update::kFailed);
  if (!failure_ || failure_->message != message) {
    log_(LogLevel::kWarning,
         StrCat(message, ". ",
                served_ != nullptr ? StrCat("Still serving version ", served_->info().version, ".")
                                   : "Nothing is served until the model is loaded again."));
  }
  const bool repeats = failure_ && failure_->pointer == pointer;
  const Clock::duration pause =
      repeats ? std::min(2 * failure_->pause, kLongestPause) : kFirstPause;
  failure_ = {std::move(pointer), message, pause, Clock::now() + pause};
}

}  // namespace hedgerow::serve
