// The fuzzer, for tools/fuzz.sh:
//   hedgerow_fuzz                                     lists the targets
//   hedgerow_fuzz TARGET SECONDS FOLDER [OPTION...]   adds the seeds to the folder, and fuzzes
//   hedgerow_fuzz TARGET FILE                         runs one input
// Times are of the CPU, so that a busy machine neither cuts a run short nor looks like a hang.
#include <google/protobuf/stubs/logging.h>
#include <sys/time.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "kernels/cpu/parallel.h"
#include "tests/fuzz/fuzz_target.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const uint8_t*, size_t));

namespace hedgerow::testing {
namespace {

constexpr int kHangSeconds = 20;

const FuzzTarget* chosen_target = nullptr;
double most_seconds = HUGE_VAL;

int RunOneInput(const uint8_t* data, size_t size) {
  const itimerval hang{.it_interval = {}, .it_value = {.tv_sec = kHangSeconds, .tv_usec = 0}};
  setitimer(ITIMER_PROF, &hang, nullptr);
  Accepts([&] { RunFuzzTarget(*chosen_target, {reinterpret_cast<const char*>(data), size}); });
  // That signal asks libFuzzer to print its figures and stop.
  if (static_cast<double>(std::clock()) / CLOCKS_PER_SEC >= most_seconds) std::raise(SIGUSR1);
  return 0;
}

void WriteSeeds(const std::string& folder) {
  int number = 0;
  for (const std::string& seed : chosen_target->seeds()) {
    PutFile(LocalFileSystem(), JoinPath(folder, StrCat("seed-", ++number)), seed);
  }
}

int Fuzz(std::vector<char*> words) {
  const auto found = std::ranges::find(FuzzTargets(), words[1], &FuzzTarget::name);
  if (found == FuzzTargets().end()) return 2;
  chosen_target = &*found;
  words.erase(words.begin() + 1);
  if (words.size() > 2) {
    most_seconds = std::strtod(words[1], nullptr);
    words.erase(words.begin() + 1);
    WriteSeeds(words[1]);
  }
  // Outside a release build, protobuf logs every string that is not UTF-8.
  google::protobuf::SetLogHandler(nullptr);
  std::signal(SIGPROF, [](int) { std::abort(); });
  auto count = static_cast<int>(words.size());
  char** arguments = words.data();
  return LLVMFuzzerRunDriver(&count, &arguments, RunOneInput);
}

}  // namespace
}  // namespace hedgerow::testing

int main(int argc, char** argv) {
  int status = 0;
  if (argc > 2) {
    hedgerow::cpu::RunWithThreads(1,
                                  [&] { status = hedgerow::testing::Fuzz({argv, argv + argc}); });
    return status;
  }
  for (const hedgerow::testing::FuzzTarget& target : hedgerow::testing::FuzzTargets()) {
    std::puts(std::string(target.name).c_str());
  }
  return status;
}
