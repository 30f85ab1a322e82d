#pragma once

#include <string>
#include <vector>

#include "data/file_list.h"

// How the files of an IDX data set find each other, by name.
namespace hedgerow {

// The file beside this one that has `labels` for `images` and `idx1` for `idx3` in its name, after
// a dash or a point, compressed or not; or else that file in the folder whose name differs in the
// same way. Refuses if there is none.
std::string FindIdxLabels(FileSystem& file_system, const std::string& images);

// Removes the files that hold the labels of others in the list.
void DropIdxCompanions(std::vector<DataFile>& files);

}  // namespace hedgerow
