#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/cluster/exchange.h"
#include "framework/registry/op_desc.h"
#include "framework/variable/variable.h"
#include "kernels/gpu/gpu.h"
#include "kernels/math/random.h"

namespace hedgerow {

// The memory that one GPU's tables may take together, and what they have taken.
struct TableBudget {
  int64_t limit = 0;
  int64_t used = 0;
};

struct MirrorOptions {
  std::string name;
  // If unset, each lookup's `min` and `max` initialise new rows.
  std::optional<math::RowInit> initializer;
  TableBudget* budget = nullptr;
  // New keys past this many are refused, and counted. 0 is no cap.
  int64_t max_keys = 0;
  // It holds the keys that math::ShardOf gives to this rank.
  int rank = 0;
  int ranks = 1;
};

// Returns nothing for an initializer that only the host can run.
std::optional<math::RowInit> RowInitOf(const ComponentDesc& initializer);

struct Occupancy {
  int64_t rows = 0;
  int64_t waiting = 0;
  int64_t slots = 0;
  int64_t bytes = 0;
  // How often the cap has turned a new key away.
  int64_t refused = 0;
};

// A GPU's copy of a host table: of all its keys, or of its working set, the keys that the next
// batches need. Training changes the copy alone, until WriteBack.
// Calls use the current queue.
class TableMirror : public GpuValue {
 public:
  // Links the mirrors of the host table's parts, in their order.
  virtual void AddPart(TableMirror& part) = 0;

  // Copies all keys. False, with nothing copied, if the budget has no room for them.
  virtual bool LoadAll() = 0;
  // Grows so as to take that many new keys. False if the budget has no room for them.
  virtual bool MakeRoom(int64_t keys) = 0;
  // Call after either has failed, to throw an error with the bytes that it needed.
  [[noreturn]] virtual void ThrowNoRoom() const = 0;

  // The bytes that a working set of that many keys takes from the budget.
  virtual int64_t PassBytes(int64_t keys) const = 0;
  // Copies the distinct keys of the next working set, over queues of its own. Another thread may
  // train meanwhile, but nothing may change the host table, and no other mirror may use the budget.
  virtual void Build(std::span<const uint64_t> keys) = 0;
  // After WriteBack: drops the keys that it holds, and takes up those of any Build. A key in both
  // keeps its newest state.
  virtual void EndPass() = 0;

  // Gives the host table all that has changed since the last call.
  virtual void WriteBack() = 0;
  virtual Occupancy occupancy() = 0;
};

class Cluster;

// What the CUDA module offers, besides the kernels that it registers.
struct GpuBackend {
  // See gpu::ListGpus.
  std::vector<std::string> (*list)();
  gpu::Gpu& (*open)(int index);
  std::unique_ptr<TableMirror> (*mirror)(Table& table, MirrorOptions options);
  // An exchange for each of the GPUs.
  std::vector<std::unique_ptr<Exchange>> (*connect)(std::span<gpu::Gpu* const> gpus);
  // The exchange between the GPUs of a cluster's ranks, which all call this with one of their own.
  // Its calls are also calls of the cluster.
  std::unique_ptr<Exchange> (*join)(Cluster& cluster, gpu::Gpu& gpu);
};

// The module calls this as it loads.
void InstallGpuBackend(const GpuBackend& backend);

// Loads the module, which lies beside this library, unless it is loaded. Throws, with the cause, if
// that fails.
const GpuBackend& LoadGpuBackend();

}  // namespace hedgerow
