#pragma once

#include <gmock/gmock.h>

#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "benchmarks/support/http_client.h"
#include "tests/support/command.h"
#include "tools/serve/server.h"

namespace hedgerow::testing {

using benchmark::BinaryInfer;
using benchmark::HttpClient;
using benchmark::HttpGet;
using benchmark::HttpPost;
using benchmark::HttpReply;

// False only after two minutes.
inline bool Eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 24000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

inline auto IsNear(const std::vector<float>& predictions) {
  return ::testing::Pointwise(::testing::FloatNear(1e-6F), predictions);
}

// For a reply, or for a response that has not been sent.
template <typename... Parts>
void ExpectFailure(const auto& reply, int status, const Parts&... parts) {
  EXPECT_EQ(static_cast<int>(reply.status), status) << reply.body;
  EXPECT_THAT(nlohmann::json::parse(reply.body).value("error", ""),
              ::testing::AllOf(::testing::HasSubstr(parts)...));
}

// A server in this process, on a free port.
class RunningServer {
 public:
  explicit RunningServer(serve::ServerOptions options) {
    options.http.port = 0;
    server_ = std::make_unique<serve::Server>(options);
    ended_ = std::async(std::launch::async, [this] { server_->Run(stop_); });
  }
  ~RunningServer() { stop_ = true; }
  RunningServer(const RunningServer&) = delete;
  RunningServer& operator=(const RunningServer&) = delete;

  uint16_t port() const { return server_->port(); }
  HttpReply Ask(std::string_view request) const { return HttpClient(port()).Ask(request); }

 private:
  std::atomic<bool> stop_ = false;
  std::unique_ptr<serve::Server> server_;
  std::future<void> ended_;
};

// Has a small table in t.csv, and its rows without the header.
class ServingTest : public CommandTest {
 protected:
  ServingTest() {
    for (int i = 0; i < 12; ++i) {
      constexpr std::array kCities = {"Köln", "007", "7", "", "0", "\"a,b\""};
      rows_.push_back(StrCat(i % 3 == 0 ? 1 : 0, ",", i % 5, ",", kCities[i % 6], ",u", i % 4));
    }
    folder().Write("t.csv", "label,n,city,user\n" + Join(rows_, "\n") + "\n");
  }

  const std::vector<std::string>& rows() const { return rows_; }

  static std::string Train(const char* program, const std::string& flags = "") {
    return StrCat("hedgerow train ", program, " --train=t.csv --dense=n --batch_size=4 --out=m ",
                  flags);
  }
  std::vector<float> Predictions(const std::string& data = "t.csv",
                                 const std::string& model = "m") const {
    std::istringstream text(Ok(StrCat("hedgerow predict ", model, " --data=", data)).out);
    return {std::istream_iterator<float>(text), {}};
  }
  serve::ServerOptions Options() const { return {.path = folder().Path("m"), .release = "1.2.3"}; }

 private:
  std::vector<std::string> rows_;
};

}  // namespace hedgerow::testing
