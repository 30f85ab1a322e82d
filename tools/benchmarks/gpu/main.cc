// Our side of the GPU benchmark. compare.py runs it.
#include <cstdio>
#include <exception>
#include <vector>

#include "kernels/cpu/parallel.h"
#include "tools/benchmarks/gpu/measurements.h"

namespace hedgerow::benchmark {
namespace {

int Dispatch(const std::vector<std::string>& words) {
  if (words.size() == 1 && words[0] == "bandwidth") {
    MeasureBandwidth();
  } else if (words.size() == 2 && words[0] == "lookups") {
    MeasureLookups(words[1]);
  } else if (words.size() == 2 && words[0] == "parse") {
    WriteParsed(words[1]);
  } else if (words.size() == 4 && words[0] == "train") {
    MeasureTraining(words[1], words[2], words[3] == "tf32");
  } else {
    std::fputs(
        "Usage: gpu_benchmark bandwidth | lookups none|sgd|adam | parse FOLDER | train PROGRAM "
        "FOLDER fp32|tf32\n",
        stderr);
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace hedgerow::benchmark

int main(int argc, char** argv) {
  try {
    int status = 0;
    hedgerow::cpu::RunWithThreads(hedgerow::cpu::AvailableThreads(), [&] {
      status = hedgerow::benchmark::Dispatch({argv + 1, argv + argc});
    });
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpu_benchmark: %s\n", error.what());
    return 2;
  }
}
