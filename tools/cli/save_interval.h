#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace hedgerow::cli {

// When --save_every calls for a save.
class SaveInterval {
 public:
  // Reads a number of steps, or a time such as 30s, 10m or 2h. "" is never.
  explicit SaveInterval(std::string_view text);

  // `step` is the model's, so that a resumed run saves at the same steps.
  bool IsDue(uint64_t step) const;
  // Times run from the end of the last save, so that slow saves cannot crowd out the training.
  void Restart() { last_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;

  uint64_t steps_ = 0;
  double seconds_ = 0;
  Clock::time_point last_ = Clock::now();
};

}  // namespace hedgerow::cli
