#pragma once

// Boost 1.74's Asio uses std::exchange without this.
#include <utility>
// Keeps it first.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <unordered_set>

#include "tools/serve/http/http_server.h"

namespace hedgerow::serve {

class Connection;

// What the connections of one server share. Only its thread touches this.
struct ConnectionPool {
  HttpOptions options;
  HttpHandlers handlers = {};
  std::unordered_set<Connection*> open = {};
  int64_t pending_bytes = 0;
  bool draining = false;
};

// One client: reads a request, waits for its response, writes that, and starts again. It lives for
// as long as it has an operation under way, or a request with the handler.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Socket = boost::asio::ip::tcp::socket;

  Connection(Socket socket, ConnectionPool& pool);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void Start();
  // Call once the pool is draining.
  void CloseIfIdle();

 private:
  using Clock = std::chrono::steady_clock;
  using ErrorCode = boost::system::error_code;

  void ReadHeaders();
  void OnHeaders(ErrorCode error);
  void ReadBody();
  void OnBody(ErrorCode error);
  void Dispatch();
  void RefuseUnreadable(ErrorCode error);
  void RefuseAsTooLarge();
  void RefuseAndClose(Status status, const std::string& message);
  void Send(HttpResponse response);
  void OnSent(ErrorCode error);
  void DiscardInput();

  // Sets this connection's part of the pool's pending bytes. False if there is no room for more.
  bool Hold(int64_t bytes);
  void CloseAt(Clock::time_point deadline);
  void Close();

  Socket socket_;
  ConnectionPool* pool_;
  boost::asio::steady_timer deadline_;
  boost::asio::steady_timer grace_;
  boost::beast::flat_buffer input_;
  std::optional<boost::beast::http::request_parser<boost::beast::http::buffer_body>> parser_;
  boost::beast::http::response<boost::beast::http::string_body> response_;
  // Its first `body_bytes_` have arrived.
  std::string body_;
  size_t body_bytes_ = 0;
  int64_t held_bytes_ = 0;
  Clock::time_point began_;
  bool reading_headers_ = false;
  bool keep_alive_ = false;
};

}  // namespace hedgerow::serve
