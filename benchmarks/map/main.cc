#include <gflags/gflags.h>
#include <sys/mman.h>

#include <cstdio>
#include <random>

#include "benchmarks/map/robin_rows.h"
#include "benchmarks/support/run.h"
#include "benchmarks/support/timing.h"
#include "framework/base/error.h"
#include "framework/io/json.h"

DEFINE_int64(keys, 10'000'000, "");
DEFINE_int32(batch_size, 8192, "");

namespace hedgerow::benchmark {
namespace {

constexpr std::string_view kUsage = R"(Usage: map_benchmark [--keys=10000000] [--batch_size=8192]
Inserts and finds random 64-bit keys with rows of 8 weights, in our table and in a robin-hood map
to rows on the heap. Prints the keys a second of each as JSON.)";

constexpr int64_t kWidth = 8;
using Keys = std::span<const uint64_t>;

void ForEachBatch(Keys keys, FunctionRef<void(Keys)> take) {
  while (!keys.empty()) {
    const size_t size = std::min<size_t>(FLAGS_batch_size, keys.size());
    take(keys.first(size));
    keys = keys.subspan(size);
  }
}

double KeysPerSecond(Keys keys, FunctionRef<void(Keys)> take) {
  return static_cast<double>(keys.size()) / SecondsFor([&] { ForEachBatch(keys, take); });
}

// A virtual machine's host may take back the pages that its guest has freed, and then charge more
// for their first use than an insertion costs. So each side starts on pages that were just in use.
void UseAndFreeMemory() {
  constexpr size_t kBytesAKey = 128;
  const size_t bytes = kBytesAKey * FLAGS_keys;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  madvise(memory, bytes, MADV_HUGEPAGE);
  madvise(memory, bytes, MADV_POPULATE_WRITE);
  munmap(memory, bytes);
}

JsonObject Rates(double ours, double peer) {
  return JsonObject().Add("ours", ours).Add("peer", peer);
}

int CompareMaps(const Operands& operands) {
  Require(operands.empty() && FLAGS_keys > 0 && FLAGS_batch_size > 0,
          "it takes only flags, with numbers above 0\n", kUsage);
  // The draws of a stream are distinct.
  std::vector<uint64_t> keys(FLAGS_keys);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = math::RandomStream(1).Bits(i);
  const std::unique_ptr<Initializer> uniform = Initializers().Create({"uniform_random"});
  const RowSource source{uniform.get(), math::RandomStream(2)};

  // Both grow from empty, and only once: a second round would reuse the first one's heap.
  Table ours(kWidth, {}, nullptr);
  RobinRows<kWidth> peer;
  RowLocations found;
  UseAndFreeMemory();
  const double our_inserts = KeysPerSecond(
      keys, [&](Keys batch) { ours.FindOrInsert(batch, nullptr, source, found, nullptr); });
  UseAndFreeMemory();
  const double peer_inserts = KeysPerSecond(keys, [&](Keys batch) { peer.Insert(batch, source); });

  std::ranges::shuffle(keys, std::mt19937_64(3));
  std::vector<float> our_rows(FLAGS_batch_size * kWidth);
  std::vector<float> peer_rows(our_rows.size());
  const auto find_ours = [&](Keys batch) { ours.Find(batch, found, our_rows.data()); };
  const auto find_peer = [&](Keys batch) { peer.Find(batch, peer_rows.data()); };
  constexpr int kRounds = 3;
  std::vector<double> our_finds(kRounds);
  std::vector<double> peer_finds(kRounds);
  for (int round = 0; round < kRounds; ++round) {
    our_finds[round] = KeysPerSecond(keys, find_ours);
    peer_finds[round] = KeysPerSecond(keys, find_peer);
  }

  if (ours.rows() != FLAGS_keys) throw Error(StrCat("the table has ", ours.rows(), " rows"));
  ForEachBatch(keys, [&](Keys batch) {
    find_ours(batch);
    find_peer(batch);
    if (our_rows != peer_rows) throw Error("the table and the map hold different rows");
  });
  JsonObject result;
  result.Add("find", Rates(Median(our_finds), Median(peer_finds)))
      .Add("insert", Rates(our_inserts, peer_inserts));
  std::printf("%s", result.Line().c_str());
  return 0;
}

}  // namespace
}  // namespace hedgerow::benchmark

int main(int argc, char** argv) {
  namespace benchmark = hedgerow::benchmark;
  return benchmark::RunBenchmark(argc, argv, benchmark::kUsage, &benchmark::CompareMaps);
}
