#include "framework/checkpoint/manifest_file.h"

#include <set>

#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/model_folder.h"
#include "framework/checkpoint/parameter_file.h"
#include "framework/checkpoint/table_file.h"
#include "framework/error.h"
#include "framework/limits.h"

namespace hedgerow::checkpoint {
namespace {

void CheckEntries(const proto::Manifest& manifest) {
  std::set<std::string_view> names;
  const auto check = [&](const auto& saved) {
    WithContext(StrCat("variable ", Quoted{saved.name()}), [&] {
      Require(names.insert(saved.name()).second, "it is listed twice");
      CheckEntry(saved);
    });
  };
  for (const proto::SavedParameter& saved : manifest.parameter()) check(saved);
  for (const proto::SavedTable& saved : manifest.table()) check(saved);
}

}  // namespace

uint64_t WriteManifest(FileSystem& files, const std::string& path,
                       const proto::Manifest& manifest) {
  try {
    CheckEntries(manifest);
    const auto bytes = static_cast<int64_t>(manifest.ByteSizeLong());
    Require(bytes <= limits::kManifestBytes, "its manifest has ", bytes,
            " bytes, past the limit of ", limits::kManifestBytes);
  } catch (const InputError& error) {
    throw Error(StrCat("the model is not saved, because it could not be loaded: ", error.what()));
  }
  const std::string payload = manifest.SerializeAsString();
  WriteSealed(files, path, FileKind::kManifest, payload);
  return Checksum(payload);
}

proto::Manifest ReadManifest(FileSystem& files, const std::string& path, uint64_t checksum) {
  const std::string payload = ReadSealed(files, path, FileKind::kManifest, limits::kManifestBytes);
  Require(Checksum(payload) == checksum, path, ": this is not the manifest that ", kPointerName,
          " names; one of the two files is from another model");
  proto::Manifest manifest;
  if (!manifest.ParseFromString(payload)) RefuseDamaged(path, "it is not a manifest");
  // Ignoring a newer release's fields would silently run another model than the one saved.
  const size_t bytes = manifest.ByteSizeLong();
  manifest.DiscardUnknownFields();
  Require(manifest.ByteSizeLong() == bytes, path,
          ": the model uses features that this release does not know; use a newer Hedgerow");
  WithContext(path + ": the file is damaged", [&] { CheckEntries(manifest); });
  return manifest;
}

}  // namespace hedgerow::checkpoint
