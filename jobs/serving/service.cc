#include "jobs/serving/service.h"

#include <thread>

namespace hedgerow::serve {

Service::Service(const ServiceOptions& options, Log log)
    : poll_(options.poll),
      queue_(options.batch_size, options.timeout, metrics_),
      follower_(LocalFileSystem(), options.path, options.model, queue_, metrics_, std::move(log)) {}

void Service::Run(FunctionRef<void()> transport) {
  std::packaged_task<void()> task([&] {
    follower_.Start();
    const std::jthread following([&](const std::stop_token& stop) { Follow(stop); });
    transport();
  });
  std::future<void> served = task.get_future();
  const std::jthread serving([&] {
    task();
    queue_.Close();
  });
  queue_.Run();
  served.get();
}

void Service::Follow(const std::stop_token& stop) {
  if (poll_.count() == 0) return;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  while (!sleep.wait_for(lock, stop, poll_, [&] { return stop.stop_requested(); }))
    follower_.Poll();
}

}  // namespace hedgerow::serve
