#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "framework/checkpoint/attachment.h"
#include "framework/checkpoint/folder_writer.h"
#include "framework/table/table.h"

namespace hedgerow {

// Rewrites each generation of a model's folder that holds one of the keys, so that no rollback
// brings them back. It is atomic. `table` names one table, with its parts, or is empty for all.
// `edit`, if any, takes the keys out of attachments. Returns what each table of the head has lost.
std::map<std::string, Removal> EraseKeysEverywhere(FileSystem& files, const std::string& model,
                                                   std::vector<uint64_t> keys,
                                                   const std::string& table,
                                                   checkpoint::FolderOptions options = {},
                                                   const AttachmentEdit& edit = nullptr);

}  // namespace hedgerow
