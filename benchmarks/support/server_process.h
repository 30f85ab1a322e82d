#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace hedgerow::benchmark {

// A running `hedgerow serve` on a free port, for benchmarks and tests.
class ServerProcess {
 public:
  // `command` is for a shell, and lacks --port. Its messages go to the file `log`. Returns once it
  // serves, or throws.
  ServerProcess(const std::string& command, std::string log);
  ~ServerProcess();
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;

  uint16_t port() const { return port_; }
  std::string Log() const;
  // The most that it has had resident.
  int64_t PeakBytes() const;

  // Sends SIGTERM.
  void Terminate() const;
  // The exit status, or -1 after a signal.
  int Wait();

 private:
  std::string log_;
  pid_t process_ = 0;
  uint16_t port_ = 0;
};

}  // namespace hedgerow::benchmark
