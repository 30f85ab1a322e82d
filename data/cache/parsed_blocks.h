#pragma once

#include <functional>
#include <memory>

#include "data/cache/block_queue.h"
#include "data/formats/format.h"

namespace hedgerow {

// The blocks of a data file, parsed from the file itself with the request's features. `keep` is
// given each in order. Their bounds depend on the file alone. The records before an error of
// reading come first, and the request's notes go into the blocks in place of being said.
std::unique_ptr<BlockSource> ParseBlocks(const FileRequest& request, size_t slots,
                                         std::function<void(const CacheBlock&)> keep);

}  // namespace hedgerow
