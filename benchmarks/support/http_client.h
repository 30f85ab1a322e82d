#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framework/io/unique_fd.h"

// A client for a server on the loopback address, for benchmarks and tests. It shares no code with
// the server, and can send half a request.
namespace hedgerow::benchmark {

struct HttpReply {
  // 0 if the server closed the connection without one.
  int status = 0;
  std::string headers = {};
  std::string body = {};

  std::optional<std::string> Header(std::string_view name) const;
  // The tensor after the JSON, with the binary extension.
  std::vector<float> BinaryFloats() const;
};

class HttpClient {
 public:
  // Throws if nothing listens there.
  explicit HttpClient(uint16_t port);

  // Does nothing once the server has closed the connection.
  void Send(std::string_view bytes);
  // Throws after two minutes of silence.
  HttpReply Receive();
  HttpReply Ask(std::string_view request) {
    Send(request);
    return Receive();
  }

 private:
  bool ReadMore();

  UniqueFd socket_;
  std::string unread_;
};

// These three give the bytes of a request. Each of `headers` ends with CR LF.
std::string HttpGet(std::string_view target);
std::string HttpPost(std::string_view target, std::string_view body, std::string_view headers = "");
// With binary tensors both ways, as Triton's client has by default.
std::string BinaryInfer(std::string_view model, std::span<const std::string> rows);

}  // namespace hedgerow::benchmark
