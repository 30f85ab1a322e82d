#pragma once

#include <string>
#include <vector>

#include "executor/passes/sparse_parameters.h"
#include "framework/scope.h"
#include "framework/sparse_format.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

// Stores as sparse each dense parameter of which at most half the elements are nonzero, and
// declares it so in the manifest's program. Its pruning hooks and their state go, as the pattern
// now holds the zeros. Vectors stay dense, and so does what is looked up by rows or could not train
// in sparse form. Returns the names of the parameters that it changed. It compiles the program.
std::vector<std::string> CompactParameters(proto::Manifest& manifest, Scope& scope,
                                           SparseFormat format = SparseFormat::kCsr);

// For CompileOptions: what each saved parameter stores, or would if it were compacted.
Densities DensitiesOf(const proto::Manifest& manifest);

}  // namespace hedgerow
