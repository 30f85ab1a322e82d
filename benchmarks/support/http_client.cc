#include "benchmarks/support/http_client.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "framework/base/error.h"

namespace hedgerow::benchmark {

std::optional<std::string> HttpReply::Header(std::string_view name) const {
  const std::string start = StrCat("\r\n", name, ": ");
  const size_t found = headers.find(start);
  if (found == std::string::npos) return std::nullopt;
  const size_t begin = found + start.size();
  return headers.substr(begin, headers.find('\r', begin) - begin);
}

std::vector<float> HttpReply::BinaryFloats() const {
  const std::optional<std::string> json = Header("Inference-Header-Content-Length");
  if (!json) throw Error(StrCat("the reply has no binary tensor: ", status, " ", body));
  const std::string_view bytes = std::string_view(body).substr(std::stoul(*json));
  std::vector<float> floats(bytes.size() / sizeof(float));
  bytes.copy(reinterpret_cast<char*>(floats.data()), floats.size() * sizeof(float));
  return floats;
}

HttpClient::HttpClient(uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  const timeval patience{120, 0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
    throw Error(StrCat("cannot connect to port ", port));
}

void HttpClient::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent =
        Retry([&] { return send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    if (sent < 0) return;
    bytes.remove_prefix(sent);
  }
}

bool HttpClient::ReadMore() {
  std::array<char, 16384> piece;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
  const ssize_t got = Retry([&] { return recv(socket_.get(), piece.data(), piece.size(), 0); });
  if (got < 0 && errno == EAGAIN) throw Error("the server is silent");
  if (got > 0) unread_.append(piece.data(), got);
  return got > 0;
}

HttpReply HttpClient::Receive() {
  constexpr std::string_view kEnd = "\r\n\r\n";
  while (!unread_.contains(kEnd)) {
    if (!ReadMore()) return {};
  }
  HttpReply reply{.headers = unread_.substr(0, unread_.find(kEnd) + kEnd.size())};
  const size_t length = std::stoul(reply.Header("Content-Length").value_or("0"));
  while (unread_.size() < reply.headers.size() + length) {
    if (!ReadMore()) return {};
  }
  reply.status = std::stoi(reply.headers.substr(reply.headers.find(' ')));
  reply.body = unread_.substr(reply.headers.size(), length);
  unread_.erase(0, reply.headers.size() + length);
  return reply;
}

std::string HttpGet(std::string_view target) {
  return StrCat("GET ", target, " HTTP/1.1\r\nHost: localhost\r\n\r\n");
}

std::string HttpPost(std::string_view target, std::string_view body, std::string_view headers) {
  return StrCat("POST ", target, " HTTP/1.1\r\nHost: localhost\r\nContent-Length: ", body.size(),
                "\r\n", headers, "\r\n", body);
}

std::string BinaryInfer(std::string_view model, std::span<const std::string> rows) {
  std::string tensor;
  for (const std::string& row : rows) {
    const auto length = static_cast<uint32_t>(row.size());
    tensor.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(row);
  }
  const std::string json =
      StrCat(R"({"inputs":[{"name":"rows","datatype":"BYTES","shape":[)", rows.size(),
             R"(],"parameters":{"binary_data_size":)", tensor.size(),
             R"(}}],"parameters":{"binary_data_output":true}})");
  return HttpPost(StrCat("/v2/models/", model, "/infer"), json + tensor,
                  StrCat("Inference-Header-Content-Length: ", json.size(), "\r\n"));
}

}  // namespace hedgerow::benchmark
