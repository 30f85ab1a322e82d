#include "framework/mpi/runtime.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#include "framework/base/text.h"

namespace hedgerow::mpi {

void Die(const std::string& message) {
  static_cast<void>(std::fprintf(stderr, "hedgerow: %s\n", message.c_str()));
  std::_Exit(1);
}

void Check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  Die("the exchange between the ranks has failed: " + std::string(text.data(), length));
}

std::unique_lock<std::mutex> Lock() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

void PollUntil(FunctionRef<bool()> done) {
  // Longer waits are for a rank that loads or saves, and not worth a core.
  constexpr std::chrono::milliseconds kEager(200);
  constexpr std::chrono::microseconds kNap(50);
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    if (const auto lock = Lock(); done()) return;
    if (std::chrono::steady_clock::now() - start < kEager) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kNap);
    }
  }
}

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

Heartbeat::Heartbeat(MPI_Comm communicator, int rank, int ranks, Watchdog& watchdog)
    : communicator_(communicator),
      rank_(rank),
      ranks_(ranks),
      watchdog_(&watchdog),
      thread_([this] { Run(); }) {}

Heartbeat::~Heartbeat() {
  const std::scoped_lock lock(mutex_);
  leaving_ = true;
  changed_.notify_all();
}

void Heartbeat::Run() {
  constexpr std::chrono::milliseconds kBetweenBeats(500);
  for (bool leaving = false; !Beat(leaving);) {
    watchdog_->Feed();
    std::unique_lock lock(mutex_);
    leaving = changed_.wait_for(lock, kBetweenBeats, [&] { return leaving_; });
  }
  watchdog_->Feed();
}

bool Heartbeat::Beat(bool leaving) {
  constexpr std::chrono::milliseconds kBetweenLooks(5);
  const char own = leaving ? 1 : 0;
  std::vector<char> heard(ranks_);
  // For each rank, a receive and a send.
  std::vector<MPI_Request> requests(2 * heard.size());
  std::unique_lock lock = Lock();
  for (size_t peer = 0; peer < heard.size(); ++peer) {
    const auto to = static_cast<int>(peer);
    Check(MPI_Irecv(&heard[peer], 1, MPI_BYTE, to, 0, communicator_, &requests[2 * peer]));
    Check(MPI_Isend(&own, 1, MPI_BYTE, to, 0, communicator_, &requests[2 * peer + 1]));
  }
  for (size_t next = 0; next < requests.size();) {
    int done = 0;
    Check(MPI_Test(&requests[next], &done, MPI_STATUS_IGNORE));
    if (done != 0) {
      ++next;
      continue;
    }
    lock.unlock();
    watchdog_->SetMessage(StrCat("rank ", rank_, " has not heard from rank ", next / 2));
    std::this_thread::sleep_for(kBetweenLooks);
    lock.lock();
  }
  return !std::ranges::contains(heard, 0);
}

}  // namespace hedgerow::mpi
