#include <benchmark/benchmark.h>

#include <cstdio>

#include "benchmarks/support/run.h"
#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"

int main(int argc, char** argv) {
  namespace ours = hedgerow::benchmark;
  ::benchmark::Initialize(&argc, argv, [] {
    std::puts("--threads=N: the default is one for each core. The other flags are those of");
    ::benchmark::PrintDefaultHelp();
  });
  return ours::RunBenchmark(argc, argv, "Usage: micro_benchmarks", [](const ours::Operands& words) {
    hedgerow::Require(words.empty(), "it takes only flags; see --help");
    // As in every task of a step.
    const hedgerow::cpu::FlushDenormals flush;
    ::benchmark::AddCustomContext("threads", hedgerow::StrCat(hedgerow::cpu::CurrentThreads()));
    hedgerow::Require(::benchmark::RunSpecifiedBenchmarks() > 0, "no benchmark has such a name");
    ::benchmark::Shutdown();
    return 0;
  });
}
