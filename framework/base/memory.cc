#include "framework/base/memory.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace hedgerow {
namespace {

int64_t AddressSpaceLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0) return INT64_MAX;
  return static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, INT64_MAX));
}

int64_t ResidentLimit() {
  static const int64_t limit = [] {
    struct sysinfo machine{};
    if (sysinfo(&machine) != 0) return INT64_MAX;
    const auto swap = static_cast<int64_t>(machine.totalswap * machine.mem_unit);
    auto bytes = static_cast<int64_t>(machine.totalram * machine.mem_unit);
    for (const char* path :
         {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
      if (int64_t most = 0; std::ifstream(path) >> most) bytes = std::min(bytes, most);
    }
    return bytes + swap;
  }();
  return limit;
}

int64_t MemoryLeft() {
  int64_t mapped = 0;
  int64_t resident = 0;
  int64_t of_files = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident >> of_files;
  const int64_t page = sysconf(_SC_PAGESIZE);
  return std::min(AddressSpaceLimit() - mapped * page,
                  ResidentLimit() - (resident - of_files) * page);
}

}  // namespace

int64_t MemoryLimit() { return std::min(AddressSpaceLimit(), ResidentLimit()); }

void RequireFitsInMemory(int64_t bytes) {
  constexpr int64_t kSmall = int64_t{16} << 20;
  if (bytes < kSmall) return;
  const int64_t left = std::max<int64_t>(MemoryLeft(), 0);
  if (bytes <= left) return;
  throw TooLarge(StrCat("it needs ", Gigabytes(bytes), ", but this process has ", Gigabytes(left),
                        " of memory left, of ", Gigabytes(MemoryLimit())));
}

std::string Gigabytes(int64_t bytes) {
  return StrCat(std::round(static_cast<double>(bytes) / 1e7) / 100, " GB");
}

}  // namespace hedgerow
