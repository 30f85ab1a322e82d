#pragma once

#include <vector>

#include "data/file_list.h"
#include "data/read_options.h"

// Checks for files that a folder or a pattern includes, but that the user did not mean.
namespace hedgerow {

// Keeps only the first copy of a file that is listed in two ways, or both compressed and plain.
// Files that are named by themselves, or by an entry that is given twice, all stay.
void DropCopies(FileSystem& file_system, const FileOptions& options, std::vector<DataFile>& files);

// Refuses a folder or a pattern that gives both a file named like a training set and one named like
// a test set.
void RequireNoTestSet(const std::vector<DataFile>& files);

}  // namespace hedgerow
