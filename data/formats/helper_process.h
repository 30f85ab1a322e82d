#pragma once

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framework/io/unique_fd.h"

namespace hedgerow {

// The path of a program that comes with this library.
std::optional<std::string> FindHelper(std::string_view name);

// A program that answers requests on its standard input. It does not hear SIGINT or SIGTERM, which
// often go to a whole group of processes, so that a job can still finish its step and save. If this
// process dies, the helper's input ends.
class HelperProcess {
 public:
  // Starts `command`, without a shell.
  explicit HelperProcess(std::vector<std::string> command);
  // Ends the helper.
  ~HelperProcess();
  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;

  // These two throw an Error that says how the helper ended, if it has.
  void Send(std::string_view bytes);
  void Receive(std::span<char> out);
  bool WaitReadable(int milliseconds) const;
  bool is_running() const { return process_ != 0; }

  // For its users: it owes an answer that nobody has taken.
  bool owes_reply = false;

 private:
  [[noreturn]] void FailTo(std::string_view action, int code) const;
  [[noreturn]] void ThrowEnding();
  int Reap();

  std::string program_;
  std::optional<UniqueFd> requests_;
  std::optional<UniqueFd> replies_;
  pid_t process_ = 0;
};

// Keeps the helpers of a run between its files, as starting one takes long. Threads may share it.
class HelperPool {
 public:
  // Null if none is idle.
  std::unique_ptr<HelperProcess> Take();
  void Keep(std::unique_ptr<HelperProcess> helper);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<HelperProcess>> idle_;
};

}  // namespace hedgerow
