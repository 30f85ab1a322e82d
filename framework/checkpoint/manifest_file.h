#pragma once

#include <cstdint>
#include <string>

#include "framework/io/file_system.h"
#include "proto/manifest.pb.h"

namespace hedgerow::checkpoint {

// Writes and syncs the file, and returns the manifest's checksum. Throws an Error for a manifest
// that ReadManifest would refuse.
uint64_t WriteManifest(FileSystem& files, const std::string& path, const proto::Manifest& manifest);

// Refuses a manifest with another checksum, with unknown fields, or whose sizes disagree.
proto::Manifest ReadManifest(FileSystem& files, const std::string& path, uint64_t checksum);

}  // namespace hedgerow::checkpoint
