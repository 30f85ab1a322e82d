#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "framework/checkpoint/model_folder.h"
#include "jobs/serving/scoring_queue.h"

namespace hedgerow::serve {

enum class LogLevel : uint8_t { kInfo, kWarning };
// Takes a line for the server's log, from any thread.
using Log = std::function<void(LogLevel, const std::string&)>;

// Keeps a queue's model equal to the newest save in a folder. All reading and checking happens on
// the caller's thread, while the old version is still served.
class ModelFollower {
 public:
  // The queue and the metrics must outlive this, and the queue must be running for the calls below.
  ModelFollower(FileSystem& files, const std::string& path, ModelOptions options,
                ScoringQueue& queue, Metrics& metrics, Log log);

  // Loads the first version, or throws.
  void Start();
  // Loads the newest save if that has changed. A failure is logged. It is tried again after a
  // growing pause, as a copy may still be arriving, and at once if the folder moves on.
  void Poll();

 private:
  using Clock = std::chrono::steady_clock;
  using Entry = checkpoint::Pointer::Entry;

  struct Version {
    std::unique_ptr<ServedModel> model;
    std::optional<Entry> entry = std::nullopt;
    // How many deltas it is made from, or 0 if it is loaded whole.
    int64_t deltas = 0;
  };
  struct Failure {
    std::optional<checkpoint::Pointer> pointer;
    std::string message;
    Clock::duration pause;
    Clock::time_point retry_at;
  };

  Version LoadHead() const;
  std::vector<checkpoint::Generation> DeltasSinceServed(const checkpoint::Pointer& pointer) const;
  void Install(Version version);
  void NoteFailure(std::optional<checkpoint::Pointer> pointer, const std::string& message);

  checkpoint::ModelFolder folder_;
  ModelOptions options_;
  ScoringQueue* queue_;
  Metrics* metrics_;
  Log log_;
  // The queue owns it, and only this object replaces it.
  const ServedModel* served_ = nullptr;
  // None for the folder of a single save, which never changes.
  std::optional<Entry> served_entry_;
  std::optional<Failure> failure_;
};

}  // namespace hedgerow::serve
