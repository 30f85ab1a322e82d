#include "tools/cli/save_interval.h"

#include <charconv>
#include <cmath>

#include "framework/base/error.h"
#include "tools/cli/ranks.h"

namespace hedgerow::cli {

SaveInterval::SaveInterval(std::string_view text) {
  if (text.empty()) return;
  constexpr double kUnitSeconds[] = {1, 60, 3600};
  const size_t unit = std::string_view("smh").find(text.back());
  const char* end = text.data() + text.size() - (unit == std::string_view::npos ? 0 : 1);
  const char* parsed = unit == std::string_view::npos
                           ? std::from_chars(text.data(), end, steps_).ptr
                           : std::from_chars(text.data(), end, seconds_).ptr;
  Require(parsed == end && (steps_ > 0 || (seconds_ > 0 && std::isfinite(seconds_))),
          "--save_every is ", Quoted{text},
          ", but must be a number of steps, or a time such as 30s, 10m or 2h");
  if (unit != std::string_view::npos) seconds_ *= kUnitSeconds[unit];
}

bool SaveInterval::IsDue(uint64_t step) const {
  if (steps_ > 0) return step % steps_ == 0;
  // Each rank has a clock of its own.
  return seconds_ > 0 &&
         Ranks().Any(std::chrono::duration<double>(Clock::now() - last_).count() >= seconds_);
}

}  // namespace hedgerow::cli
