#pragma once

#include <string>
#include <vector>

#include "framework/scope.h"
#include "framework/sparse_format.h"
#include "proto/manifest.pb.h"

namespace hedgerow {

// Stores as sparse each dense parameter of which at most half the elements are nonzero, and
// declares it so in the manifest's program. Its pruning hooks and their state go, as the pattern
// now holds the zeros. Vectors stay dense, and so does what could not train in sparse form.
// Returns the names of the parameters that it changed. No prediction changes.
std::vector<std::string> CompactParameters(proto::Manifest& manifest, Scope& scope,
                                           SparseFormat format = SparseFormat::kCsr);

}  // namespace hedgerow
