#pragma once

#include <mpi.h>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "kernels/cpu/function_ref.h"

namespace hedgerow::mpi {

// Prints the message and ends this process, after an error that it cannot recover from. The
// launcher, or their own watchdogs, then end the other ranks.
[[noreturn]] void Die(const std::string& message);

// Dies unless `status` is MPI_SUCCESS.
void Check(int status);

// MPI is asked only for MPI_THREAD_SERIALIZED, which every build of it has. So each call is made
// under this lock, and none may block.
std::unique_lock<std::mutex> Lock();

// Calls `done` under the lock until it is true. In between, other threads and ranks get the core.
void PollUntil(FunctionRef<bool()> done);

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
