#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "jobs/metrics/unseen.h"
#include "jobs/serving/protocol.h"

namespace hedgerow::serve {

// The server's counters, for any thread.
class Metrics {
 public:
  enum class Update : uint8_t { kFull, kDelta, kFailed };

  // The values that the caller reads just as the page is made.
  struct Gauges {
    int64_t connections;
    int64_t pending_bytes;
    // Null while there is none.
    const ModelInfo* model;
  };

  // `route` is one of a few constants, and never a client's text.
  void CountResponse(std::string_view route, int status);
  void TimeInference(double seconds);
  void CountScored(int64_t rows, int64_t batches);
  void CountValues(const Unseen& step);
  void CountUpdate(Update update);

  // In Prometheus's text format.
  std::string Page(const Gauges& gauges) const;

 private:
  static constexpr auto kBucketSeconds = std::to_array<double>(
      {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5});

  struct Values {
    int64_t all = 0;
    int64_t unseen = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::pair<std::string_view, int>, int64_t> responses_;
  // The latency histogram. Its last bucket has no upper bound.
  std::array<int64_t, kBucketSeconds.size() + 1> inferences_ = {};
  double inference_seconds_ = 0;
  int64_t rows_ = 0;
  int64_t batches_ = 0;
  // By the column's name, so that they go on from one version of the model to the next.
  std::unordered_map<std::string, Values> values_;
  std::array<int64_t, 3> updates_ = {};
  int64_t loaded_at_ = 0;
};

}  // namespace hedgerow::serve
