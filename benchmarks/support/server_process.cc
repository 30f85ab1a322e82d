#include "benchmarks/support/server_process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>
#include <utility>

#include "framework/base/error.h"
#include "framework/io/file_system.h"

namespace hedgerow::benchmark {

ServerProcess::ServerProcess(const std::string& command, std::string log) : log_(std::move(log)) {
  LocalFileSystem().Create(log_);
  std::string shell = "sh";
  std::string option = "-c";
  std::string line = StrCat("exec ", command, " --port=0 2>'", log_, "'");
  const std::array<char*, 4> arguments = {shell.data(), option.data(), line.data(), nullptr};
  if (posix_spawnp(&process_, "sh", nullptr, nullptr, arguments.data(), environ) != 0)
    throw Error("cannot start " + command);
  constexpr std::string_view kAddress = "http://127.0.0.1:";
  while (waitpid(process_, nullptr, WNOHANG) == 0) {
    const std::string text = Log();
    if (const size_t at = text.find(kAddress); at != std::string::npos && text.ends_with('\n')) {
      port_ = static_cast<uint16_t>(std::stoi(text.substr(at + kAddress.size())));
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  throw Error(StrCat(command, " failed: ", Log()));
}

ServerProcess::~ServerProcess() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  Wait();
}

std::string ServerProcess::Log() const { return ReadWholeFile(LocalFileSystem(), log_, INT32_MAX); }

int64_t ServerProcess::PeakBytes() const {
  constexpr std::string_view kField = "VmHWM:";
  const std::string status =
      ReadWholeFile(LocalFileSystem(), StrCat("/proc/", process_, "/status"), INT32_MAX);
  return std::stol(status.substr(status.find(kField) + kField.size())) << 10;
}

void ServerProcess::Terminate() const {
  if (process_ != 0) kill(process_, SIGTERM);
}

int ServerProcess::Wait() {
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace hedgerow::benchmark
