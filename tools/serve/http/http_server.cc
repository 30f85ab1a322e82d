#include "tools/serve/http/http_server.h"

#include "framework/base/error.h"
#include "framework/io/json.h"
#include "tools/serve/http/connection.h"

namespace hedgerow::serve {

using boost::asio::ip::tcp;

HttpResponse ErrorResponse(Status status, std::string_view message) {
  return {status, JsonObject().Add("error", message).Line()};
}

class HttpServer::Listener {
 public:
  explicit Listener(const HttpOptions& options) : pool_{options} {
    ErrorCode error;
    const auto address = boost::asio::ip::make_address(
        options.host == "localhost" ? "127.0.0.1" : options.host, error);
    Require(!error, "--host is ", Quoted{options.host},
            ", but must be an IP address, such as 127.0.0.1, or 0.0.0.0 for all of this machine's");
    const tcp::endpoint wanted(address, options.port);
    error = acceptor_.open(wanted.protocol(), error);
    if (!error) error = acceptor_.set_option(tcp::acceptor::reuse_address(true), error);
    if (!error) error = acceptor_.bind(wanted, error);
    if (!error) error = acceptor_.listen(tcp::acceptor::max_listen_connections, error);
    if (!error) error = acceptor_.non_blocking(true, error);
    Require(!error, "cannot listen on port ", options.port, " of ", options.host, ": ",
            error.message());
    endpoint_ = acceptor_.local_endpoint();
  }

  const tcp::endpoint& endpoint() const { return endpoint_; }
  const ConnectionPool& pool() const { return pool_; }

  void Run(HttpHandlers handlers, const std::atomic<bool>& stop) {
    pool_.handlers = std::move(handlers);
    AwaitClients();
    AwaitStop(stop);
    while (!context_.stopped()) {
      try {
        context_.run();
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it ends one connection
      }
    }
  }

 private:
  using ErrorCode = boost::system::error_code;
  // Connections past the limit that are being told so. Any more wait in the system's queue.
  static constexpr int64_t kMostRefusedConnections = 64;
  static constexpr std::chrono::milliseconds kPause{20};
  // A signal handler can only set a flag, so the server looks at it this often.
  static constexpr std::chrono::milliseconds kStopCheck{50};

  void AwaitStop(const std::atomic<bool>& stop) {
    if (stop) return Drain();
    stop_check_.expires_after(kStopCheck);
    stop_check_.async_wait([this, &stop](ErrorCode /*error*/) { AwaitStop(stop); });
  }

  void Drain() {
    pool_.draining = true;
    for (Connection* connection : pool_.open) connection->CloseIfIdle();
    // The system has told these clients that they are connected.
    AcceptWaiting();
    acceptor_.close();
  }

  // With no room for a connection, looks again after a pause.
  void AwaitClients(bool has_room = true) {
    const auto accept = [this](ErrorCode /*error*/) {
      if (!pool_.draining) AwaitClients(AcceptWaiting());
    };
    if (has_room) return acceptor_.async_wait(tcp::acceptor::wait_read, accept);
    pause_.expires_after(kPause);
    pause_.async_wait(accept);
  }

  // False if it ran out of connections, files or memory first.
  bool AcceptWaiting() {
    while (std::ssize(pool_.open) < pool_.options.max_connections + kMostRefusedConnections) {
      ErrorCode error;
      try {
        Connection::Socket socket = acceptor_.accept(error);
        if (error) return error == boost::asio::error::would_block;
        std::make_shared<Connection>(std::move(socket), pool_)->Start();
      } catch (const std::bad_alloc&) {
        break;
      }
    }
    return false;
  }

  // First, as the context may still own connections when it is destroyed.
  ConnectionPool pool_;
  boost::asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  boost::asio::steady_timer pause_{context_};
  boost::asio::steady_timer stop_check_{context_};
  tcp::endpoint endpoint_;
};

HttpServer::HttpServer(const HttpOptions& options)
    : listener_(std::make_unique<Listener>(options)) {}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::port() const { return listener_->endpoint().port(); }

std::string HttpServer::Url() const {
  const boost::asio::ip::address address = listener_->endpoint().address();
  const std::string host = address.to_string();
  return StrCat("http://", address.is_v6() ? StrCat("[", host, "]") : host, ":", port());
}

void HttpServer::Run(HttpHandlers handlers, const std::atomic<bool>& stop) {
  listener_->Run(std::move(handlers), stop);
}

bool HttpServer::draining() const { return listener_->pool().draining; }
int64_t HttpServer::connections() const { return std::ssize(listener_->pool().open); }
int64_t HttpServer::pending_bytes() const { return listener_->pool().pending_bytes; }

}  // namespace hedgerow::serve
