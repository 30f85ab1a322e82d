#include "tools/serve/http/http_server.h"

#include "tests/support/expect.h"
#include "tests/tools/serve/serving_fixture.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

// Echoes bodies, but for these targets: /pending tells the pending bytes, /large has a megabyte,
// and /held gets its response from the test.
class HttpServerThreads : public ::testing::Test {
 protected:
  void TearDown() override {
    stop_ = true;
    if (ended_.valid()) ended_.get();
  }

  void Start(serve::HttpOptions options) {
    options.port = 0;
    server_ = std::make_unique<serve::HttpServer>(options);
    const auto handle = [this](serve::HttpRequest request, serve::Respond respond) {
      if (request.target == "/held") return held_.set_value(std::move(respond));
      if (request.target == "/pending") request.body = StrCat(server_->pending_bytes());
      if (request.target == "/large") request.body.assign(1 << 20, 'x');
      respond({.body = std::move(request.body)});
    };
    ended_ = std::async(std::launch::async, [this, handle] {
      server_->Run({handle, [](auto /*target*/, auto /*status*/, double /*seconds*/) {}}, stop_);
    });
  }

  uint16_t port() const { return server_->port(); }
  HttpReply Ask(std::string_view request) const { return HttpClient(port()).Ask(request); }
  serve::Respond HeldRequest() { return held_.get_future().get(); }
  void BeginDrain() { stop_ = true; }

 private:
  std::atomic<bool> stop_ = false;
  std::unique_ptr<serve::HttpServer> server_;
  std::promise<serve::Respond> held_;
  std::future<void> ended_;
};

constexpr std::string_view kChunkedPost = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";

TEST_F(HttpServerThreads, OneConnectionTakesEveryKindOfBody) {
  Start({});
  HttpClient client(port());
  const std::string large = std::string(200000, 'a') + "z";
  client.Send(HttpPost("/", "first") + HttpPost("/", large));
  EXPECT_EQ(client.Receive().body, "first");
  EXPECT_EQ(client.Receive().body, large);
  EXPECT_EQ(client.Ask(StrCat(kChunkedPost, "2\r\nab\r\n30d41\r\n", large, "\r\n0\r\n\r\n")).body,
            "ab" + large);
  EXPECT_EQ(
      client.Ask("POST / HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n").status,
      100);
  EXPECT_EQ(client.Ask("ok").body, "ok");
  EXPECT_EQ(client.Ask(HttpGet("/pending")).body, "0");
  EXPECT_EQ(client.Ask("GET / HTTP/1.0\r\n\r\n").status, 200);
  EXPECT_EQ(client.Receive().status, 0);
}

TEST_F(HttpServerThreads, ALargeBodyIsRefusedBeforeItEnds) {
  Start({.max_request_bytes = 10});
  EXPECT_EQ(Ask(HttpPost("/", "0123456789")).status, 200);
  EXPECT_EQ(Ask(StrCat(kChunkedPost, "a\r\n0123456789\r\n0\r\n\r\n")).status, 200);
  ExpectFailure(Ask(HttpPost("/", "0123456789a")), 413, "limit of 10 bytes");
  ExpectFailure(Ask("POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n"), 413, "limit");
  ExpectFailure(Ask(StrCat(kChunkedPost, "fffff\r\n0123456789abcdef")), 413, "limit");
  // A client that reads only once it has sent all still gets the answer.
  ExpectFailure(Ask(HttpPost("/", std::string(1 << 20, 'x'))), 413, "limit");
}

TEST_F(HttpServerThreads, WhatIsNotPlainHttpIsRefused) {
  Start({});
  ExpectFailure(Ask("\x16\x03\x01 hello\r\n\r\n"), 400, "not HTTP");
  ExpectFailure(Ask("POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n"), 400, "not HTTP");
  ExpectFailure(Ask(StrCat(kChunkedPost, "1;", std::string(100000, 'x'))), 400, "not HTTP");
  ExpectFailure(Ask("GET / HTTP/1.1\r\nX: " + std::string(100000, 'x')), 431, "headers");
  ExpectFailure(Ask(HttpPost("/", "x", "Content-Encoding: gzip\r\n")), 415, "uncompressed");
}

TEST_F(HttpServerThreads, IdleAndSlowClientsAreDropped) {
  Start({.timeout = std::chrono::milliseconds(50)});
  for (const char* sent : {"", "GET / HT", "POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf"})
    EXPECT_EQ(Ask(sent).status, 0) << sent;
}

TEST_F(HttpServerThreads, BodiesShareABudget) {
  Start({.max_request_bytes = 100000, .max_pending_bytes = 100000});
  HttpClient first(port());
  first.Send(HttpPost("/held", std::string(80000, 'x')));
  const serve::Respond respond = HeldRequest();
  const HttpReply refused = Ask(HttpPost("/", std::string(30000, 'x')));
  ExpectFailure(refused, 503, "overloaded");
  EXPECT_EQ(refused.Header("Retry-After"), "1");
  EXPECT_EQ(Ask(HttpGet("/pending")).body, "80000");
  respond({});
  EXPECT_EQ(first.Receive().status, 200);
  EXPECT_EQ(Ask(HttpPost("/", std::string(30000, 'x'))).status, 200);
  ExpectFailure(Ask(HttpGet("/large")), 503, "overloaded");
}

TEST_F(HttpServerThreads, ConnectionsAreLimited) {
  Start({.max_connections = 1});
  {
    HttpClient first(port());
    EXPECT_EQ(first.Ask(HttpGet("/")).status, 200);
    ExpectFailure(Ask(HttpGet("/")), 503, "1 connections");
  }
  EXPECT_TRUE(Eventually([&] { return Ask(HttpGet("/")).status == 200; }));
}

TEST_F(HttpServerThreads, ADrainFinishesWhatHasBegun) {
  Start({.timeout = std::chrono::hours(1)});
  HttpClient waiting(port());
  HttpClient sending(port());
  HttpClient idle(port());
  sending.Send("POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\nha");
  waiting.Send(HttpGet("/held"));
  const serve::Respond respond = HeldRequest();
  BeginDrain();
  EXPECT_EQ(idle.Receive().status, 0);
  respond({.body = "late"});
  const HttpReply late = waiting.Receive();
  EXPECT_EQ(late.body, "late");
  EXPECT_THAT(late.headers, HasSubstr("Connection: close"));
  EXPECT_EQ(sending.Ask("lf").body, "half");
}

TEST_F(HttpServerThreads, AWrongOrTakenAddressIsRefused) {
  Start({});
  EXPECT_THAT([&] { serve::HttpServer({.port = port()}); }, Refuses("cannot listen on port"));
  EXPECT_THAT([] { serve::HttpServer({.host = "here"}); }, Refuses("must be an IP address"));
}

}  // namespace
}  // namespace hedgerow::testing
