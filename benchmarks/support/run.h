#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hedgerow::benchmark {

using Operands = std::vector<std::string>;

// What every benchmark's main does: sets the program's gflags from --NAME=VALUE, and returns the
// status of `body`, which runs on --threads threads. --help prints `usage`. Any failure gives
// status 2.
int RunBenchmark(int argc, char** argv, std::string_view usage, int (*body)(const Operands&));

}  // namespace hedgerow::benchmark
