#pragma once

#include <functional>
#include <memory>

#include "data/cache/block_queue.h"
#include "data/formats/format.h"

namespace hedgerow {

// Parses a data file into blocks, and gives each to `keep` in order. Where blocks end depends only
// on the file. If reading fails, the records before the error come first. Notes are stored in the
// blocks, and not sent to the request's `note`.
std::unique_ptr<BlockSource> ParseBlocks(const FileRequest& request, size_t slots,
                                         std::function<void(const CacheBlock&)> keep);

}  // namespace hedgerow
