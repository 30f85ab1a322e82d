#include "tests/fuzz/reseal.h"

#include <vector>

#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/model_folder.h"
#include "proto/manifest.pb.h"

namespace hedgerow::testing {
namespace {

using checkpoint::BytesOf;
using checkpoint::Checksum;
using checkpoint::kHeaderBytes;
using FileMap = std::map<std::string, std::string>;

constexpr size_t kWord = sizeof(uint64_t);
constexpr uint64_t kMostSegmentBytes = 65536;

// Calls `mend` with the payload of a sealed file, and returns the new checksum.
uint64_t MendSealed(FileMap& files, const std::string& path, FunctionRef<void(std::string&)> mend) {
  const auto found = files.find(path);
  if (found == files.end() || found->second.size() < kHeaderBytes + kWord) return 0;
  std::string& file = found->second;
  std::string payload = file.substr(kHeaderBytes, file.size() - kHeaderBytes - kWord);
  mend(payload);
  file.replace(kHeaderBytes, file.npos, payload + BytesOf(Checksum(payload)));
  return Checksum(payload);
}

void FitSegments(const std::vector<proto::Segment*>& segments, std::string& file) {
  size_t end = kHeaderBytes;
  for (proto::Segment* segment : segments) {
    if (segment->bytes() > kMostSegmentBytes) return;
    file.resize(std::max(file.size(), end + segment->bytes()));
    segment->set_checksum(Checksum(std::string_view(file).substr(end, segment->bytes())));
    end += segment->bytes();
  }
  file.resize(end);
}

void FitTable(proto::SavedTable& table, int position, const std::string& folder, FileMap& files) {
  // A reader refuses that before it opens any of them.
  if (table.files() < 1 || table.shard_size() % table.files() != 0) return;
  const int per_file = table.shard_size() / table.files();
  for (int first = 0; first < table.shard_size(); first += per_file) {
    std::vector<proto::Segment*> segments;
    for (int shard = first; shard < first + per_file; ++shard) {
      segments.push_back(table.mutable_shard(shard)->mutable_segment());
    }
    FitSegments(segments,
                files[JoinPath(folder, checkpoint::TableFileName(position, first / per_file))]);
  }
}

uint64_t ResealGeneration(FileMap& files, const std::string& folder) {
  return MendSealed(files, JoinPath(folder, checkpoint::kManifestName), [&](std::string& payload) {
    proto::Manifest manifest;
    if (!manifest.ParseFromString(payload)) return;
    std::vector<proto::Segment*> segments;
    for (proto::SavedParameter& parameter : *manifest.mutable_parameter()) {
      for (proto::Segment& segment : *parameter.mutable_segment()) segments.push_back(&segment);
    }
    FitSegments(segments, files[JoinPath(folder, checkpoint::kParametersName)]);
    for (int i = 0; i < manifest.table_size(); ++i) {
      FitTable(*manifest.mutable_table(i), i, folder, files);
    }
    payload = manifest.SerializeAsString();
  });
}

}  // namespace

void Reseal(FileMap& files) {
  const checkpoint::ModelFolder names(LocalFileSystem(), ".");
  const auto pointer = files.find(std::string(checkpoint::kPointerName));
  if (pointer == files.end() || pointer->second.size() < kHeaderBytes) return;
  const bool is_version_1 = checkpoint::ReadNumber<uint32_t>(&pointer->second[kWord]) == 1;
  MendSealed(files, pointer->first, [&](std::string& payload) {
    // After the first words, each generation has its number, its manifest's checksum and a flag.
    for (size_t at = (is_version_1 ? 1 : 3) * kWord; at + 2 * kWord <= payload.size();
         at += 3 * kWord) {
      const std::string path = names.PathOf(checkpoint::ReadNumber<uint64_t>(&payload[at]));
      const uint64_t checksum = ResealGeneration(files, path.substr(path.find('/') + 1));
      payload.replace(at + kWord, kWord, BytesOf(checksum));
    }
  });
}

}  // namespace hedgerow::testing
