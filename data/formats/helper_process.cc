#include "data/formats/helper_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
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

}  // namespace

std::optional<std::string> FindHelper(std::string_view name) {
  // The first is its place in a build folder, and the second in an installed tree.
  for (const char* folder : {"/", "/hedgerow/"}) {
    std::string path = StrCat(LibraryFolder(), folder, name);
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  return std::nullopt;
}

HelperProcess::HelperProcess(std::vector<std::string> command) : program_(command.front()) {
  std::array<int, 2> ends{};
  // Unlike a pipe, a socket can be written to without a SIGPIPE if the helper has died.
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) FailTo("start", errno);
  requests_.emplace(ends[0]);
  const UniqueFd input(ends[1]);
  if (pipe2(ends.data(), O_CLOEXEC) != 0) FailTo("start", errno);
  replies_.emplace(ends[0]);
  const UniqueFd output(ends[1]);
  // A larger pipe needs fewer turns. It works without.
  constexpr int kPipeBytes = 1 << 20;
  fcntl(output.get(), F_SETPIPE_SZ, kPipeBytes);
  const int code = SpawnHelper(command, input.get(), output.get(), process_);
  if (code != 0) FailTo("start", code);
}

HelperProcess::~HelperProcess() {
  if (!is_running()) return;
  kill(process_, SIGKILL);
  Reap();
}

void HelperProcess::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent =
        Retry([&] { return send(requests_->get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    if (sent < 0 && (errno == EPIPE || errno == ECONNRESET)) ThrowEnding();
    if (sent < 0) FailTo("write to", errno);
    bytes.remove_prefix(sent);
  }
}

void HelperProcess::Receive(std::span<char> out) {
  while (!out.empty()) {
    const ssize_t bytes = Retry([&] { return read(replies_->get(), out.data(), out.size()); });
    if (bytes < 0) FailTo("read from", errno);
    if (bytes == 0) ThrowEnding();
    out = out.subspan(bytes);
  }
}

bool HelperProcess::WaitReadable(int milliseconds) const {
  pollfd request = {.fd = replies_->get(), .events = POLLIN, .revents = 0};
  return poll(&request, 1, milliseconds) > 0;
}

void HelperProcess::FailTo(std::string_view action, int code) const {
  throw Error(StrCat("cannot ", action, " the helper program ", program_, ": ",
                     std::generic_category().message(code)));
}

void HelperProcess::ThrowEnding() {
  const int status = is_running() ? Reap() : 0;
  throw Error(StrCat("the helper program ", program_, " ",
                     WIFSIGNALED(status) ? StrCat("crashed (", strsignal(WTERMSIG(status)), ")")
                                         : StrCat("failed with status ", WEXITSTATUS(status))));
}

int HelperProcess::Reap() {
  const pid_t process = std::exchange(process_, 0);
  int status = 0;
  Retry([&] { return waitpid(process, &status, 0); });
  return status;
}

std::unique_ptr<HelperProcess> HelperPool::Take() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return nullptr;
  std::unique_ptr<HelperProcess> helper = std::move(idle_.back());
  idle_.pop_back();
  return helper;
}

void HelperPool::Keep(std::unique_ptr<HelperProcess> helper) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(helper));
}

}  // namespace hedgerow
