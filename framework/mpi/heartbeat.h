#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "framework/mpi/runtime.h"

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

// Feeds a watchdog for as long as every other rank can be heard. It has a thread of its own, so a
// rank that is merely slow is not taken for lost.
class Heartbeat {
 public:
  // Nothing else may send on `communicator`.
  Heartbeat(MPI_Comm communicator, int rank, int ranks, Watchdog& watchdog);
  // Waits until all ranks end theirs, so that no message is left over.
  ~Heartbeat();
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;

 private:
  // Swaps a byte with each rank, and returns whether all are leaving.
  bool Beat(bool leaving);
  void Run();

  MPI_Comm communicator_;
  int rank_;
  int ranks_;
  Watchdog* watchdog_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool leaving_ = false;
  std::jthread thread_;  // last, so that it ends before the rest is destroyed
};

}  // namespace hedgerow::mpi
