#pragma once

#include <mpi.h>

#include <chrono>
#include <mutex>
#include <string>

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

}  // namespace hedgerow::mpi
