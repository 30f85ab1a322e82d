#include "tools/serve/http/connection.h"

#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>

#include "framework/base/text.h"

namespace hedgerow::serve {
namespace {

namespace http = boost::beast::http;

constexpr size_t kMostHeaderBytes = 16 << 10;
// Also bounds what the parser may keep of a chunk's size line or of trailers.
constexpr size_t kInputBytes = 2 * kMostHeaderBytes;
constexpr size_t kFirstBodyBytes = 64 << 10;
// Errors and health checks are answered even when memory is short.
constexpr size_t kSmallResponseBytes = 16 << 10;
// A request that was on its way when the drain began is still answered.
constexpr std::chrono::milliseconds kIdleGrace(250);
// Closing with unread input resets the connection, which would lose the client our response.
constexpr std::chrono::milliseconds kLinger = std::chrono::seconds(2);
constexpr const char* kJsonLengthHeader = "Inference-Header-Content-Length";
constexpr const char* kOverloaded =
    "the server is overloaded: requests and responses fill --max_pending_bytes";

std::string TextOf(boost::beast::string_view text) { return {text.data(), text.size()}; }

}  // namespace

Connection::Connection(Socket socket, ConnectionPool& pool)
    : socket_(std::move(socket)),
      pool_(&pool),
      deadline_(socket_.get_executor()),
      grace_(socket_.get_executor()),
      input_(kInputBytes) {
  input_.reserve(kInputBytes);
  pool.open.insert(this);
}

Connection::~Connection() {
  Hold(0);
  pool_->open.erase(this);
}

void Connection::Start() {
  ErrorCode ignored;
  std::ignore = socket_.set_option(boost::asio::ip::tcp::no_delay(true), ignored);
  if (std::ssize(pool_->open) <= pool_->options.max_connections) return ReadHeaders();
  parser_.emplace();
  began_ = Clock::now();
  RefuseAndClose(Status::kUnavailable, StrCat("the server is overloaded: it has its ",
                                              pool_->options.max_connections, " connections"));
}

void Connection::CloseIfIdle() {
  grace_.expires_after(kIdleGrace);
  grace_.async_wait([weak = weak_from_this()](ErrorCode cancelled) {
    const std::shared_ptr<Connection> self = weak.lock();
    if (!cancelled && self && self->reading_headers_ && !self->parser_->got_some()) self->Close();
  });
}

void Connection::ReadHeaders() {
  parser_.emplace();
  parser_->header_limit(kMostHeaderBytes);
  // Boost 1.74 forgets a Content-Length past its limit if body bytes came with the headers, so the
  // limit is ours to keep.
  parser_->body_limit(UINT64_MAX);
  reading_headers_ = true;
  CloseAt(Clock::now() + pool_->options.timeout);
  if (pool_->draining) CloseIfIdle();
  http::async_read_header(
      socket_, input_, *parser_,
      [self = shared_from_this()](ErrorCode error, size_t /*bytes*/) { self->OnHeaders(error); });
}

void Connection::OnHeaders(ErrorCode error) {
  reading_headers_ = false;
  began_ = Clock::now();
  if (error) return RefuseUnreadable(error);
  const auto& headers = parser_->get();
  keep_alive_ = headers.keep_alive();
  if (std::cmp_greater(parser_->content_length().value_or(0), pool_->options.max_request_bytes))
    return RefuseAsTooLarge();
  const boost::beast::string_view encoding = headers[http::field::content_encoding];
  if (!encoding.empty() && !boost::beast::iequals(encoding, "identity")) {
    return RefuseAndClose(Status::kUnsupportedEncoding,
                          "the server takes no Content-Encoding; send the body uncompressed");
  }
  if (parser_->is_done()) return Dispatch();
  CloseAt(began_ + pool_->options.timeout);
  if (!boost::beast::iequals(headers[http::field::expect], "100-continue")) return ReadBody();
  static constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
  boost::asio::async_write(socket_, boost::asio::buffer(kContinue),
                           [self = shared_from_this()](ErrorCode failure, size_t /*bytes*/) {
                             if (!failure) self->ReadBody();
                           });
}

// Room grows with what has arrived, so announcing a large body takes none from other clients.
void Connection::ReadBody() {
  const auto limit = static_cast<uint64_t>(pool_->options.max_request_bytes);
  // One byte more shows that a body of unknown length is past the limit.
  const size_t room = std::min(std::max(kFirstBodyBytes, 2 * body_bytes_),
                               parser_->content_length().value_or(limit + 1));
  if (!Hold(static_cast<int64_t>(std::min(room, limit))))
    return RefuseAndClose(Status::kUnavailable, kOverloaded);
  body_.resize(room);
  parser_->get().body().data = body_.data() + body_bytes_;
  parser_->get().body().size = room - body_bytes_;
  http::async_read(
      socket_, input_, *parser_,
      [self = shared_from_this()](ErrorCode error, size_t /*bytes*/) { self->OnBody(error); });
}

void Connection::OnBody(ErrorCode error) {
  if (error && error != http::error::need_buffer) return RefuseUnreadable(error);
  body_bytes_ = body_.size() - parser_->get().body().size;
  if (std::cmp_greater(body_bytes_, pool_->options.max_request_bytes)) return RefuseAsTooLarge();
  parser_->is_done() ? Dispatch() : ReadBody();
}

void Connection::Dispatch() {
  // This wait also keeps the server's loop running until the response comes.
  CloseAt(Clock::time_point::max());
  const auto& headers = parser_->get();
  body_.resize(std::exchange(body_bytes_, 0));
  HttpRequest request{
      .method = headers.method() == http::verb::head ? "GET" : TextOf(headers.method_string()),
      .target = TextOf(headers.target()),
      .body = std::exchange(body_, {})};
  if (const auto found = headers.find(kJsonLengthHeader); found != headers.end())
    request.json_length = TextOf(found->value());
  // The owner moves on with the response, so that only the server's thread destroys this.
  Respond respond = [self = shared_from_this(),
                     executor = socket_.get_executor()](HttpResponse response) mutable {
    boost::asio::post(executor, [owner = std::move(self), sent = std::move(response)]() mutable {
      owner->Send(std::move(sent));
    });
  };
  pool_->handlers.handle(std::move(request), std::move(respond));
}

void Connection::RefuseUnreadable(ErrorCode error) {
  if (error.category() != make_error_code(http::error::bad_method).category() ||
      error == http::error::end_of_stream || error == http::error::partial_message) {
    return Close();
  }
  if (!parser_->is_header_done() &&
      (error == http::error::header_limit || error == http::error::buffer_overflow)) {
    return RefuseAndClose(Status::kHeadersTooLarge,
                          StrCat("the headers are past the limit of ", kMostHeaderBytes, " bytes"));
  }
  RefuseAndClose(Status::kBadRequest, "the request is not HTTP/1.1: " + error.message());
}

void Connection::RefuseAsTooLarge() {
  RefuseAndClose(Status::kTooLarge, StrCat("the body is past the limit of ",
                                           pool_->options.max_request_bytes, " bytes"));
}

void Connection::RefuseAndClose(Status status, const std::string& message) {
  keep_alive_ = false;
  std::string().swap(body_);
  Send(ErrorResponse(status, message));
}

void Connection::Send(HttpResponse response) {
  if (!Hold(response.body.size() > kSmallResponseBytes ? std::ssize(response.body) : 0)) {
    Hold(0);
    response = ErrorResponse(Status::kUnavailable, kOverloaded);
  }
  const auto& request = parser_->get();
  pool_->handlers.count({request.target().data(), request.target().size()}, response.status,
                        std::chrono::duration<double>(Clock::now() - began_).count());
  keep_alive_ = keep_alive_ && !pool_->draining;
  response_.version(request.version());
  response_.result(static_cast<unsigned>(response.status));
  response_.keep_alive(keep_alive_);
  response_.set(http::field::content_type, std::string(response.content_type));
  if (response.json_length) response_.set(kJsonLengthHeader, StrCat(*response.json_length));
  if (response.status == Status::kUnavailable) response_.set(http::field::retry_after, "1");
  if (!response.allowed_methods.empty())
    response_.set(http::field::allow, std::string(response.allowed_methods));
  response_.content_length(response.body.size());
  if (request.method() != http::verb::head) response_.body() = std::move(response.body);
  CloseAt(Clock::now() + pool_->options.timeout);
  http::async_write(
      socket_, response_,
      [self = shared_from_this()](ErrorCode error, size_t /*bytes*/) { self->OnSent(error); });
}

void Connection::OnSent(ErrorCode error) {
  response_.clear();
  std::string().swap(response_.body());
  Hold(0);
  if (error) return Close();
  if (keep_alive_) return ReadHeaders();
  std::ignore = socket_.shutdown(Socket::shutdown_send, error);
  CloseAt(Clock::now() + std::min(kLinger, pool_->options.timeout));
  DiscardInput();
}

void Connection::DiscardInput() {
  input_.clear();
  socket_.async_read_some(input_.prepare(kInputBytes),
                          [self = shared_from_this()](ErrorCode error, size_t /*bytes*/) {
                            if (!error) self->DiscardInput();
                          });
}

bool Connection::Hold(int64_t bytes) {
  const int64_t total = pool_->pending_bytes - held_bytes_ + bytes;
  if (bytes > held_bytes_ && total > pool_->options.max_pending_bytes) return false;
  pool_->pending_bytes = total;
  held_bytes_ = bytes;
  return true;
}

void Connection::CloseAt(Clock::time_point deadline) {
  deadline_.expires_at(deadline);
  deadline_.async_wait([weak = weak_from_this()](ErrorCode /*cancelled*/) {
    // A wait that had already ended is not cancelled by a later deadline.
    const std::shared_ptr<Connection> self = weak.lock();
    if (self && self->deadline_.expiry() <= Clock::now()) self->Close();
  });
}

void Connection::Close() {
  ErrorCode ignored;
  std::ignore = socket_.close(ignored);
}

}  // namespace hedgerow::serve
