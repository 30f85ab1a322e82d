#include "benchmarks/support/run.h"

#include <gflags/gflags.h>

#include <cstdio>

#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "kernels/cpu/parallel.h"

DEFINE_int32(threads, 0, "0 is one for each core");

namespace hedgerow::benchmark {
namespace {

void SetBenchmarkFlag(const std::string& word) {
  const size_t equals = word.find('=');
  const std::string name = word.substr(0, equals).substr(2);
  const std::string value = equals == std::string::npos ? "true" : word.substr(equals + 1);
  Require(!gflags::SetCommandLineOption(name.c_str(), value.c_str()).empty(), Quoted{word},
          " is an unknown flag or has a wrong value; see --help");
}

}  // namespace

int RunBenchmark(int argc, char** argv, std::string_view usage, int (*body)(const Operands&)) {
  try {
    Operands operands;
    for (const std::string& word : Operands(argv + 1, argv + argc)) {
      if (word == "--help" || word == "-h") {
        std::puts(StrCat(usage, "\n  --threads=N  the default is one for each core").c_str());
        return 0;
      }
      if (word.starts_with("--")) {
        SetBenchmarkFlag(word);
      } else {
        operands.push_back(word);
      }
    }
    Require(FLAGS_threads >= 0 && FLAGS_threads <= limits::kThreads,
            "--threads must be between 0 and ", limits::kThreads);
    int status = 0;
    cpu::RunWithThreads(FLAGS_threads > 0 ? FLAGS_threads : cpu::AvailableThreads(),
                        [&] { status = body(operands); });
    return status;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s: %s\n", argv[0], error.what()));
    return 2;
  }
}

}  // namespace hedgerow::benchmark
