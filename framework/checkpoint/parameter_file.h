#pragma once

#include <span>
#include <string>

#include "framework/checkpoint/segment.h"
#include "framework/checkpoint/slices.h"
#include "framework/variable/variable.h"

// The one file that holds all parameters: for each, a segment for its value, one for each slice of
// its state, and one for any pattern.
namespace hedgerow::checkpoint {

// Writes and syncs the file, and lists the parameters in `manifest`.
void SaveParameters(FileSystem& files, const std::string& path, const Scope& scope,
                    proto::Manifest& manifest);

// Refuses an impossible shape.
Shape ShapeOf(const proto::SavedParameter& saved);

// Refuses an entry whose sizes disagree.
void CheckEntry(const proto::SavedParameter& saved);

// Reads a sparse parameter's pattern, or gives null for a dense one. `saved` must have passed
// CheckEntry, and `segments` are its segments.
std::shared_ptr<const SparsePattern> LoadPattern(const proto::SavedParameter& saved,
                                                 std::span<const StoredSegment> segments);

// Reads the value and the state into a parameter that has the saved shape and pattern.
void LoadParameter(const proto::SavedParameter& saved, std::span<const StoredSegment> segments,
                   ExtraState extra, Parameter& parameter);

}  // namespace hedgerow::checkpoint
