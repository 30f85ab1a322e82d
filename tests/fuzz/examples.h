#pragma once

#include <string>
#include <vector>

#include "data/batching/batch_stream.h"
#include "proto/schema.pb.h"

namespace hedgerow::testing {

// All the bytes of each example, whichever batch it is in. A batch that does not fit the schema's
// metas, or has a wrong LoD or a number that is not finite, is a finding.
std::vector<std::string> CheckedExamples(FileSystem& files, const DataFile& file,
                                         const proto::DataSchema& schema,
                                         const ReadOptions& options);

}  // namespace hedgerow::testing
