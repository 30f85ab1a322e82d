#include <cmath>

#include "executor/passes/passes.h"
#include "executor/passes/placement.h"

namespace hedgerow {
namespace {

// Buffers grow to fit whatever they are given, so this only steers like sizes to the same one.
double EstimateBytes(const VarMeta& meta) {
  constexpr double kTypicalBatch = 1024;
  auto bytes = static_cast<double>(SizeOf(meta.dtype));
  for (const int64_t extent : meta.shape.dims()) {
    bytes *= extent == kUnknown ? kTypicalBatch : static_cast<double>(extent);
  }
  for (int level = 0; level < meta.lod.depth(); ++level) {
    bytes *= static_cast<double>(std::max<int64_t>(meta.lod[level].fixed_length, 1));
  }
  return std::max(bytes, 1.0);
}

class BufferPool {
 public:
  size_t Take(double bytes, Device home) {
    constexpr double kMostWaste = 4;
    constexpr int kMostTried = 64;
    // The one freed last is the likeliest to be in cache.
    for (auto free = free_.rbegin(); free != free_.rend() && free - free_.rbegin() < kMostTried;
         ++free) {
      const size_t buffer = *free;
      if (homes_[buffer] != home) continue;
      if (bytes_[buffer] > kMostWaste * bytes || bytes > kMostWaste * bytes_[buffer]) continue;
      bytes_[buffer] = std::max(bytes_[buffer], bytes);
      free_.erase(std::next(free).base());
      return buffer;
    }
    bytes_.push_back(bytes);
    homes_.push_back(home);
    return bytes_.size() - 1;
  }
  void Free(size_t buffer) { free_.push_back(buffer); }

 private:
  std::vector<double> bytes_;
  std::vector<Device> homes_;
  std::vector<size_t> free_;
};

// A view of a parameter would change with it, so that is a copy.
bool IsView(const Graph& graph, const OpDesc& op) {
  if (op.outputs.empty() || op.outputs[0].empty() || !MakerOf(op).output(0).view) return false;
  const GraphVar& source = graph.Var(op.inputs[0]);
  return source.role != Role::kState && source.meta.kind == VarKind::kTensor;
}

// The last wave that needs each variable's memory, through the variable or any view of it.
std::map<std::string, size_t> FindLastUses(const Graph& graph, const Waves& waves,
                                           const std::vector<std::string>& fetches) {
  std::map<std::string, size_t> last;
  for (const std::string& name : fetches) last[name] = waves.size();
  for (size_t wave = waves.size(); wave-- > 0;) {
    for (const size_t position : waves[wave]) {
      const OpDesc& op = graph.ops()[position];
      for (const std::string& output : op.outputs) last.emplace(output, wave);
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        if (!MakerOf(op).input(i).shape_only) last.emplace(op.inputs[i], wave);
      }
      if (IsView(graph, op)) last[op.inputs[0]] = std::max(last[op.inputs[0]], last[op.outputs[0]]);
    }
  }
  return last;
}

}  // namespace

MemoryPlan PlanMemory(const Graph& graph, const Waves& waves,
                      const std::vector<std::string>& fetches) {
  const std::map<std::string, size_t> last_use = FindLastUses(graph, waves, fetches);
  MemoryPlan plan;
  BufferPool pool;
  std::vector<std::vector<size_t>> freed_after(waves.size() + 1);
  for (size_t wave = 0; wave < waves.size(); ++wave) {
    for (const size_t position : waves[wave]) {
      const OpDesc& op = graph.ops()[position];
      for (size_t i = 0; i < op.outputs.size(); ++i) {
        const std::string& name = op.outputs[i];
        if (name.empty() || graph.Var(name).meta.kind != VarKind::kTensor) continue;
        if (i == 0 && IsView(graph, op)) {
          plan.views.insert(name);
        } else {
          const size_t buffer = pool.Take(EstimateBytes(graph.Var(name).meta), HomeOf(graph, name));
          plan.buffer_of[name] = buffer;
          freed_after[last_use.at(name)].push_back(buffer);
        }
      }
    }
    for (const size_t buffer : freed_after[wave]) pool.Free(buffer);
  }
  return plan;
}

}  // namespace hedgerow
