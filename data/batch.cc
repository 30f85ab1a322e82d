#include "data/batch.h"

#include "data/features/features.h"

namespace hedgerow {

BatchMeta MetaOf(const proto::DataSchema& schema) { return Features(schema, {}).meta(); }

}  // namespace hedgerow
