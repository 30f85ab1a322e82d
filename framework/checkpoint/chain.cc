#include "framework/checkpoint/chain.h"

#include "framework/base/error.h"
#include "framework/checkpoint/manifest_file.h"
#include "framework/checkpoint/parameter_file.h"

namespace hedgerow::checkpoint {
namespace {

std::vector<TableLayer> Layers(std::span<const Generation> generations, int table) {
  std::vector<TableLayer> layers;
  for (const Generation& generation : generations) layers.push_back(generation.layer(table));
  return layers;
}

}  // namespace

Chain::Chain(const ModelFolder& folder, const Pointer& pointer, int64_t position) {
  for (int64_t i = pointer.BaseOf(position); i <= position; ++i) {
    const Pointer::Entry& entry = pointer.kept[i];
    Append(Generation(folder.files(), folder.PathOf(entry.number), entry.manifest_checksum));
  }
}

void Chain::Append(Generation generation) {
  RequireFollows(generation, empty() ? nullptr : &head());
  if (!generation.is_delta()) generations_.clear();
  generations_.push_back(std::move(generation));
}

std::vector<TableLayer> Chain::LayersOf(int table) const { return Layers(generations_, table); }

void RequireFollows(const Generation& generation, const Generation* previous) {
  if (!generation.is_delta()) return;
  const proto::Manifest& manifest = generation.manifest();
  const std::string expects =
      StrCat(generation.path(), ": this delta expects the parent ", IdText(manifest.parent()));
  Require(previous != nullptr, expects, ", and is no model without it");
  Require(previous->manifest().id() == manifest.parent(), expects, ", but would follow ",
          previous->path(), ", which is ", IdText(previous->manifest().id()),
          "; it is out of order, or from another run");
  if (!HaveSameLayout(manifest, previous->manifest())) {
    RefuseDamaged(JoinPath(generation.path(), kManifestName),
                  "its variables are not those of its parent");
  }
}

void VerifyGenerations(std::span<const Generation> generations) {
  const proto::Manifest& manifest = generations.front().manifest();
  for (const Generation& generation : generations) {
    for (int i = 0; i < manifest.parameter_size(); ++i) {
      VerifySegments(generation.parameter_segments(i));
      LoadPattern(generation.manifest().parameter(i), generation.parameter_segments(i));
    }
  }
  for (int i = 0; i < manifest.table_size(); ++i) VerifyTable(Layers(generations, i));
}

}  // namespace hedgerow::checkpoint
