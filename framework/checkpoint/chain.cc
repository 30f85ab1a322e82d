#include "framework/checkpoint/chain.h"

#include <algorithm>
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

const StoredSegment& Chain::AttachmentAt(int position) const {
  auto holder = generations_.rbegin();
  while (holder->manifest().attachment(position).in_parent()) ++holder;
  const auto& listed = holder->manifest().attachment();
  return holder->attachment_segments()[std::ranges::count(
      listed.begin(), listed.begin() + position, false, &proto::SavedAttachment::in_parent)];
}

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
  for (int i = 0; i < manifest.attachment_size(); ++i) {
    const proto::SavedAttachment& saved = manifest.attachment(i);
    if (!saved.in_parent() || HasAttachment(previous->manifest(), i, saved.segment())) continue;
    RefuseDamaged(JoinPath(generation.path(), kManifestName), "its parent lacks its side table");
  }
}

void VerifyGenerations(std::span<const Generation> generations) {
  const proto::Manifest& manifest = generations.front().manifest();
  for (const Generation& generation : generations) {
    VerifySegments(generation.attachment_segments());
    for (int i = 0; i < manifest.parameter_size(); ++i) {
      VerifySegments(generation.parameter_segments(i));
      LoadPattern(generation.manifest().parameter(i), generation.parameter_segments(i));
    }
  }
  for (int i = 0; i < manifest.table_size(); ++i) VerifyTable(Layers(generations, i));
}

}  // namespace hedgerow::checkpoint
