#pragma once

#include <vector>

#include "data/file_list.h"
#include "data/read_options.h"

// What a folder or a pattern brings along that the user did not mean.
namespace hedgerow {

// Keeps the first of a file that comes in two ways, or both as an archive and unpacked with the
// same content. Files that are named by themselves, and an entry that is given twice, all stay.
void DropCopies(FileSystem& file_system, const FileOptions& options, std::vector<DataFile>& files);

// Refuses a folder or a pattern that gives both a file named like a training set and one named like
// a test set.
void RequireNoTestSet(const std::vector<DataFile>& files);

}  // namespace hedgerow
