#include "benchmarks/serving/load.h"

#include <atomic>
#include <cmath>
#include <future>

#include "benchmarks/support/timing.h"

namespace hedgerow::benchmark {

std::vector<std::string> CutRequests(std::span<const std::string> rows, size_t size) {
  std::vector<std::string> requests;
  for (size_t first = 0; first + size <= rows.size(); first += size)
    requests.push_back(BinaryInfer("deepfm", rows.subspan(first, size)));
  return requests;
}

void RunClients(uint16_t port, int clients, std::span<const std::string> requests,
                const TakeReply& take) {
  std::atomic<size_t> next = 0;
  const auto run_client = [&] {
    HttpClient client(port);
    for (bool goes_on = true; goes_on;) {
      const size_t request = next++ % requests.size();
      HttpReply reply;
      const double seconds = SecondsFor([&] { reply = client.Ask(requests[request]); });
      goes_on = take(request, reply, seconds);
    }
  };
  std::vector<std::future<void>> running(clients);
  for (std::future<void>& client : running) client = std::async(std::launch::async, run_client);
  for (std::future<void>& client : running) client.get();
}

bool Agrees(const HttpReply& reply, std::span<const float> expected) {
  const auto is_near = [](float a, float b) { return std::abs(a - b) <= 1e-6F; };
  return reply.status == 200 && std::ranges::equal(reply.BinaryFloats(), expected, is_near);
}

}  // namespace hedgerow::benchmark
