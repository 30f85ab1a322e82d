#pragma once

#include <stdexcept>
#include <string>

#include "framework/base/text.h"

namespace hedgerow {

// A failure that is not the input's fault, such as a full disk or a diverged model. Exit status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command line, program, data or model is wrong. Exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Refuse(const Parts&... message) {
  throw InputError(StrCat(message...));
}

// The message is formatted only on failure, but its parts are evaluated on every call.
template <typename... Parts>
void Require(bool condition, const Parts&... message) {
  if (!condition) [[unlikely]] {
    Refuse(message...);
  }
}

// Call in a catch block: rethrows the exception as the same kind, with "context: " before it.
[[noreturn]] void RethrowWithContext(const std::string& context);

// Runs `body`, and says where any error from it arose.
template <typename Body>
auto WithContext(const std::string& context, const Body& body) {
  try {
    return body();
  } catch (...) {
    RethrowWithContext(context);
  }
}

}  // namespace hedgerow
