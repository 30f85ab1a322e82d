#include "framework/mpi/runtime.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <thread>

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

}  // namespace hedgerow::mpi
