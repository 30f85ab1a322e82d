#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "benchmarks/support/http_client.h"

namespace hedgerow::benchmark {

// Requests for the model `deepfm` of `size` rows each, which together go through `rows` once.
std::vector<std::string> CutRequests(std::span<const std::string> rows, size_t size);

// Each client has a thread and a connection, and sends its next request as soon as it has a reply,
// for as long as `take` returns true. That is called from all of them, with the request's number
// and the seconds that it took.
using TakeReply = std::function<bool(size_t request, const HttpReply&, double seconds)>;
void RunClients(uint16_t port, int clients, std::span<const std::string> requests,
                const TakeReply& take);

// Whether a reply has these predictions, within 1e-6.
bool Agrees(const HttpReply& reply, std::span<const float> expected);

}  // namespace hedgerow::benchmark
