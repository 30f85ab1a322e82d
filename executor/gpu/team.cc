#include "executor/gpu/team.h"

#include <atomic>
#include <exception>
#include <thread>

#include "framework/error.h"
#include "framework/gpu/backend.h"

namespace hedgerow {

GpuTeam::GpuTeam(int first_index, GpuOptions options) : options_(std::move(options)) {
  for (int rank = 0; rank < ranks(); ++rank) {
    const Place place{Device::kGpu, first_index + rank};
    try {
      gpus_.push_back(&LoadGpuBackend().open(place.index));
    } catch (const std::runtime_error& error) {
      Refuse("cannot use the GPU ", place, ": ", error.what());
    }
  }
  if (ranks() > 1 || options_.always_exchange) exchanges_ = LoadGpuBackend().connect(gpus_);
}

Exchange* GpuTeam::exchange(int rank) const {
  return exchanges_.empty() ? nullptr : exchanges_[static_cast<size_t>(rank)].get();
}

void GpuTeam::Note(const std::string& line) const {
  if (options_.note) options_.note(line);
}

// These threads mostly wait for each other, so they cannot be tasks of the pool.
void GpuTeam::RunTogether(FunctionRef<void(int)> work) const {
  if (ranks() == 1) return work(0);
  std::atomic<bool> failed = false;
  std::exception_ptr first_error;
  const auto run = [&](int rank) {
    try {
      work(rank);
    } catch (...) {
      if (!failed.exchange(true)) first_error = std::current_exception();
      exchange(rank)->Abort();
    }
  };
  {
    std::vector<std::jthread> others;
    for (int rank = 1; rank < ranks(); ++rank) others.emplace_back(run, rank);
    run(0);
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace hedgerow
