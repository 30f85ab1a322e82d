#include "executor/data/batch.h"

#include "executor/data/features/features.h"

namespace hedgerow {

BatchMeta MetaOf(const proto::DataSchema& schema) { return Features(schema, {}).meta(); }

}  // namespace hedgerow
