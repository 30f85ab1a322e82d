#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hedgerow::testing {

// A file of the source tree, or of the build folder.
std::string SourcePath(std::string_view relative);
std::string BuildPath(std::string_view relative);

// Whether that folder holds a sanitizer's build.
bool IsBuildSanitized();

// A file of the real data sets, which are not part of the project, or nothing if it is absent.
// Their folder is $HEDGEROW_DATA, by default ../shared/data from the top of the source tree.
std::optional<std::string> FindData(std::string_view relative);

}  // namespace hedgerow::testing
