#include "framework/mpi/watchdog.h"

#include "framework/base/text.h"
#include "framework/mpi/runtime.h"

namespace hedgerow::mpi {

Watchdog::Watchdog(int64_t seconds, std::string message)
    : seconds_(seconds),
      message_(std::move(message)),
      thread_([this](const std::stop_token& stop) { Watch(stop); }) {}

void Watchdog::Feed() {
  const std::scoped_lock lock(mutex_);
  ticks_ = 0;
}

void Watchdog::SetMessage(std::string message) {
  const std::scoped_lock lock(mutex_);
  message_ = std::move(message);
}

// It counts ticks and not the clock's time, so a job that is suspended as a whole survives.
void Watchdog::Watch(const std::stop_token& stop) {
  constexpr int64_t kTicksInSecond = 10;
  constexpr std::chrono::milliseconds kTick(1000 / kTicksInSecond);
  std::unique_lock lock(mutex_);
  while (!stopped_.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) {
    if (++ticks_ <= seconds_ * kTicksInSecond) continue;
    Die(StrCat(message_, " for ", seconds_,
               " s (--rank_timeout), so the job ends; what it has saved is whole, and --resume "
               "carries on from there"));
  }
}

}  // namespace hedgerow::mpi
