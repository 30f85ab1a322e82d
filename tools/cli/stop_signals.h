#pragma once

#include <atomic>

namespace hedgerow::cli {

// While this lives, SIGINT and SIGTERM only set a flag. A later SIGINT, as from someone who will
// not wait for a save, ends the process as usual.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  static const std::atomic<bool>& requested();
};

}  // namespace hedgerow::cli
