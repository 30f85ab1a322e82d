#include "data/formats/helper_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

#include "framework/base/error.h"
#include "framework/base/installation.h"
#include "framework/io/unique_fd.h"

namespace hedgerow {
namespace {

sigset_t SignalSet(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

// Gives 0, or the number of the error.
int SpawnHelper(std::vector<std::string>& command, int input, int output, pid_t& process) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  const sigset_t blocked = SignalSet({SIGINT, SIGTERM});
  const sigset_t restored = SignalSet({SIGPIPE});
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int code = posix_spawn(&process, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return code;
}

class HelperOutput final : public ReadableFile {
 public:
  HelperOutput(std::vector<std::string> command, std::string input)
      : program_(command.front()), name_(std::move(input)) {
    const UniqueFd file(Retry([&] { return open(name_.c_str(), O_RDONLY | O_CLOEXEC); }));
    Require(file.get() >= 0, name_, ": cannot open: ", std::generic_category().message(errno));
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) FailTo("start", errno);
    pipe_.emplace(ends[0]);
    const UniqueFd output(ends[1]);
    // A larger pipe lets the helper run ahead. It works without.
    constexpr int kPipeBytes = 1 << 20;
    fcntl(output.get(), F_SETPIPE_SZ, kPipeBytes);
    const int code = SpawnHelper(command, file.get(), output.get(), process_);
    if (code != 0) FailTo("start", code);
  }

  ~HelperOutput() override {
    if (process_ == 0) return;
    kill(process_, SIGKILL);
    Reap();
  }

  const std::string& name() const override { return name_; }
  std::optional<int64_t> Size() const override { return std::nullopt; }

  int64_t Read(std::span<char> out) override {
    const ssize_t bytes = Retry([&] { return read(pipe_->get(), out.data(), out.size()); });
    if (bytes < 0) FailTo("read from", errno);
    if (bytes > 0 || process_ == 0) return bytes;
    const int status = Reap();
    if (status == 0) return 0;
    const std::string ending = WIFSIGNALED(status)
                                   ? StrCat("crashed (", strsignal(WTERMSIG(status)), ")")
                                   : StrCat("failed with status ", WEXITSTATUS(status));
    throw Error(StrCat(name_, ": the helper program ", program_, " ", ending));
  }

  bool WaitReadable(int milliseconds) override {
    pollfd request = {.fd = pipe_->get(), .events = POLLIN, .revents = 0};
    return poll(&request, 1, milliseconds) > 0;
  }

  void ReadAt(int64_t /*offset*/, std::span<char> /*out*/) const override {
    FailTo("seek in the output of", ESPIPE);
  }

 private:
  [[noreturn]] void FailTo(std::string_view action, int code) const {
    throw Error(StrCat(name_, ": cannot ", action, " the helper program ", program_, ": ",
                       std::generic_category().message(code)));
  }

  int Reap() {
    const pid_t process = std::exchange(process_, 0);
    int status = 0;
    Retry([&] { return waitpid(process, &status, 0); });
    return status;
  }

  std::string program_;
  std::string name_;
  std::optional<UniqueFd> pipe_;
  pid_t process_ = 0;
};

}  // namespace

std::optional<std::string> FindHelper(std::string_view name) {
  // The first is its place in a build folder, and the second in an installed tree.
  for (const char* folder : {"/", "/hedgerow/"}) {
    std::string path = StrCat(LibraryFolder(), folder, name);
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  return std::nullopt;
}

std::unique_ptr<ReadableFile> StartHelper(std::vector<std::string> command,
                                          const std::string& input) {
  return std::make_unique<HelperOutput>(std::move(command), input);
}

}  // namespace hedgerow
