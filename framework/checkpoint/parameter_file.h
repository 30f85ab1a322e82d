#pragma once

#include <span>
#include <string>

#include "framework/checkpoint/segment.h"
#include "framework/checkpoint/slices.h"
#include "framework/scope.h"

// The one file that holds all dense parameters: for each, a segment for its value and then one for
// each slice of its state.
namespace hedgerow::checkpoint {

// Writes and syncs the file, and lists the parameters in `manifest`.
void SaveParameters(FileSystem& files, const std::string& path, const Scope& scope,
                    proto::Manifest& manifest);

// Refuses an impossible shape.
Shape ShapeOf(const proto::SavedParameter& saved);

// Refuses an entry whose sizes disagree.
void CheckEntry(const proto::SavedParameter& saved);

// `saved` has passed CheckEntry, and has the parameter's shape. `segments` are its own.
void LoadParameter(const proto::SavedParameter& saved, std::span<const StoredSegment> segments,
                   ExtraState extra, Parameter& parameter);

}  // namespace hedgerow::checkpoint
