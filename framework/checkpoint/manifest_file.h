#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/io/file_system.h"
#include "proto/manifest.pb.h"

namespace hedgerow::checkpoint {

// Writes and syncs the file, and returns the manifest's checksum. Throws an Error for a manifest
// that ReadManifest would refuse.
uint64_t WriteManifest(FileSystem& files, const std::string& path, const proto::Manifest& manifest);

// Refuses a manifest with another checksum, with unknown fields, or whose sizes disagree.
proto::Manifest ReadManifest(FileSystem& files, const std::string& path,
                             std::optional<uint64_t> checksum);

// An id as users see it: 16 hexadecimal digits.
std::string IdText(uint64_t id);

// The days that `daily` has finished.
int64_t DaysOf(const proto::Manifest& manifest);
// The id that tells the saves of one `daily` model from another's. It is empty until the model has
// read a file.
std::optional<uint64_t> LineageOf(const proto::Manifest& manifest);

// The segments of the generation's file of attachments. It has no such file if there are none.
std::vector<proto::Segment> OwnAttachments(const proto::Manifest& manifest);

// How many files the generation has beside its manifest.
int64_t DataFileCount(const proto::Manifest& manifest);

// The size of all files of the manifest's generation.
int64_t GenerationBytes(const proto::Manifest& manifest);

// Whether its attachment at `position` has those bytes.
bool HasAttachment(const proto::Manifest& manifest, int position, const proto::Segment& segment);

// Whether the two have the same variables, and their tables the same slices, shards and parts, so
// that one can be a delta of the other.
bool HaveSameLayout(const proto::Manifest& a, const proto::Manifest& b);

}  // namespace hedgerow::checkpoint
