#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

namespace hedgerow::mpi {

// Ends the process unless it is fed in time. It makes no call of MPI, so none can hold it up.
class Watchdog {
 public:
  // `message` is the start of its message, before " for N s".
  Watchdog(int64_t seconds, std::string message);

  void Feed();
  void SetMessage(std::string message);

 private:
  void Watch(const std::stop_token& stop);

  int64_t seconds_;
  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::string message_;
  int64_t ticks_ = 0;
  std::jthread thread_;  // last, so that it ends before the rest is destroyed
};

}  // namespace hedgerow::mpi
