#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "executor/passes/graph.h"
#include "executor/passes/sparse_parameters.h"
#include "framework/tensor/sparse_pattern.h"
#include "framework/variable/variable.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

// A timed schedule that has begun, and has yet to reach its ratio.
struct UnfinishedPruning {
  // The parameters that share its threshold.
  std::vector<std::string> names;
  double reached;
  double target;
  uint64_t steps_left;
};

// Those of the graph's `prune` operators, after `steps` steps. The scope is on the host.
std::vector<UnfinishedPruning> FindUnfinishedPruning(const Graph& graph, Scope& scope,
                                                     uint64_t steps);

struct Compaction {
  struct Compacted {
    std::string name;
    // The zeros that no mask held, and that now can never train.
    int64_t unpruned_zeros;
  };
  struct LeftDense {
    std::string name;
    std::string reason;
  };
  std::vector<Compacted> compacted;
  // The other dense matrices that are pruned, or at least half zeros.
  std::vector<LeftDense> left_dense;
};

// Stores as sparse each dense parameter of which at most half the elements are nonzero, and
// declares it so in the manifest's program. Its pruning hooks and their state go, as the pattern
// now holds the zeros. Vectors stay dense, and so does what is looked up by rows, is part of the
// way through a pruning schedule, or could not train in sparse form. It compiles the program.
Compaction CompactParameters(proto::Manifest& manifest, Scope& scope,
                             SparseFormat format = SparseFormat::kCsr);

// For CompileOptions: what each saved parameter stores, or would if it were compacted.
Densities DensitiesOf(const proto::Manifest& manifest);

}  // namespace hedgerow
