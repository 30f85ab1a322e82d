// Our side of the GPU benchmark. compare.py runs it.
#include "benchmarks/gpu/measurements.h"
#include "benchmarks/support/run.h"
#include "framework/base/error.h"

namespace hedgerow::benchmark {
namespace {

constexpr std::string_view kUsage =
    "Usage: gpu_benchmark bandwidth | lookups none|sgd|adam | parse FOLDER | train PROGRAM "
    "FOLDER fp32|tf32";

int Dispatch(const Operands& words) {
  if (words.size() == 1 && words[0] == "bandwidth") {
    MeasureBandwidth();
  } else if (words.size() == 2 && words[0] == "lookups") {
    MeasureLookups(words[1]);
  } else if (words.size() == 2 && words[0] == "parse") {
    WriteParsed(words[1]);
  } else if (words.size() == 4 && words[0] == "train") {
    MeasureTraining(words[1], words[2], words[3] == "tf32");
  } else {
    Refuse("it needs one of its four commands\n", kUsage);
  }
  return 0;
}

}  // namespace
}  // namespace hedgerow::benchmark

int main(int argc, char** argv) {
  namespace benchmark = hedgerow::benchmark;
  return benchmark::RunBenchmark(argc, argv, benchmark::kUsage, &benchmark::Dispatch);
}
