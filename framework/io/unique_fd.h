#pragma once

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace hedgerow {

// Repeats a system call that a signal interrupts.
template <typename Call>
auto Retry(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

// Owns a file descriptor.
class UniqueFd {
 public:
  explicit UniqueFd(int number) : number_(number) {}
  UniqueFd(UniqueFd&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~UniqueFd() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace hedgerow
