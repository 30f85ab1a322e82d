#pragma once

#include <span>

#include "jobs/commands.h"

namespace hedgerow::cli {

// The jobs' commands and `serve`, by group and then by name.
const std::vector<jobs::Command>& Commands();

// A call of a command, with the flags that only the command line has.
struct Invocation {
  static constexpr int64_t kRankTimeout = 60;

  explicit Invocation(const jobs::Command& of);

  const jobs::Command& command;
  jobs::Call call;
  bool json = false;
  jobs::Names plugins;
  // "true" for the tables alone, or the path of a trace.
  std::string profile;
  int64_t rank_timeout = kRankTimeout;
};

// Reads the words that follow the name of the binary. If they only ask for help, the version or
// completions, it prints that and returns null.
std::unique_ptr<Invocation> ParseCommandLine(std::span<const std::string> arguments);

}  // namespace hedgerow::cli
