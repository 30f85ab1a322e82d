#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "framework/mpi/runtime.h"
#include "framework/mpi/watchdog.h"

namespace hedgerow::mpi {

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
