#include "framework/checkpoint/history.h"

#include <algorithm>

#include "framework/checkpoint/chain.h"
#include "framework/checkpoint/folder_writer.h"
#include "framework/checkpoint/manifest_file.h"
#include "framework/checkpoint/saved_model.h"
#include "framework/error.h"

namespace hedgerow {
namespace {

using checkpoint::Chain;
using checkpoint::FolderWriter;
using checkpoint::Generation;
using checkpoint::ModelFolder;
using checkpoint::Pointer;

GenerationInfo InfoOf(const proto::Manifest& manifest, uint64_t number, const std::string& path) {
  return {.number = number,
          .delta = manifest.has_parent(),
          .id = checkpoint::IdText(manifest.id()),
          .parent = manifest.has_parent() ? checkpoint::IdText(manifest.parent()) : "",
          .step = manifest.step(),
          .bytes = checkpoint::GenerationBytes(manifest),
          .path = path,
          .finished = !manifest.has_position(),
          .days = manifest.day_done_size()};
}

GenerationInfo HeadInfo(const proto::Manifest& manifest, const ModelFolder& folder,
                        const Pointer& pointer) {
  const uint64_t number = pointer.kept.back().number;
  return InfoOf(manifest, number, folder.PathOf(number));
}

std::vector<GenerationInfo> ListKept(const ModelFolder& folder, const Pointer& pointer) {
  std::vector<GenerationInfo> all;
  for (const Pointer::Entry& entry : pointer.kept) {
    const std::string path = folder.PathOf(entry.number);
    const proto::Manifest manifest = checkpoint::ReadManifest(
        folder.files(), JoinPath(path, checkpoint::kManifestName), entry.manifest_checksum);
    all.push_back(InfoOf(manifest, entry.number, path));
  }
  return all;
}

std::vector<Generation> OpenEach(FileSystem& files, const std::vector<std::string>& paths) {
  std::vector<Generation> opened;
  for (const std::string& path : paths) {
    const ModelFolder folder(files, path);
    Require(files.Stat(path).kind == FileInfo::Kind::kFolder, path, ": there is no such folder");
    Require(!folder.HasPointer(), path, ": this is a whole model; name its generations, such as ",
            folder.PathOf(1));
    opened.emplace_back(files, folder.path());
  }
  return opened;
}

// Empty if there is none, or if it is damaged and not needed.
Chain OpenHead(const ModelFolder& folder, const Pointer& pointer, bool needed) {
  if (pointer.kept.empty()) return {};
  try {
    Chain chain(folder, pointer, pointer.head());
    // Applying a chain again from its full save is the way to repair a copy.
    if (!needed) checkpoint::VerifyGenerations(chain.generations());
    return chain;
  } catch (const InputError&) {
    if (needed) throw;
    return {};
  }
}

// The generations after the one that is the head already, or all. Refuses any that is out of order.
std::span<const Generation> NewAfter(const Chain& chain, std::span<const Generation> incoming) {
  const Generation* head = chain.empty() ? nullptr : &chain.head();
  const auto is_last = [&](const Generation& held) {
    return held.manifest().id() == incoming.back().manifest().id();
  };
  // Only `rollback` moves a model backwards.
  if (!incoming.front().is_delta() && std::ranges::any_of(chain.generations(), is_last)) return {};
  size_t reached = 0;
  for (size_t i = 0; i < incoming.size(); ++i) {
    if (head != nullptr && incoming[i].manifest().id() == head->manifest().id()) reached = i + 1;
  }
  if (reached < incoming.size() && reached > 0) checkpoint::RequireFollows(incoming[reached], head);
  if (reached == 0) checkpoint::RequireFollows(incoming.front(), head);
  for (size_t i = 1; i < incoming.size(); ++i) {
    checkpoint::RequireFollows(incoming[i], &incoming[i - 1]);
  }
  return incoming.subspan(reached);
}

int64_t RollBackPosition(const ModelFolder& folder, const Pointer& pointer,
                         std::optional<uint64_t> generation) {
  if (!generation) {
    Require(pointer.head() > 0, folder.path(),
            ": the folder keeps no earlier state; save with --keep=2 or more");
    return pointer.head() - 1;
  }
  if (const std::optional<int64_t> position = pointer.PositionOf(*generation)) return *position;
  std::vector<std::string> kept;
  kept.reserve(pointer.kept.size());
  for (const Pointer::Entry& entry : pointer.kept) kept.push_back(StrCat(entry.number));
  Refuse(folder.path(), ": the folder does not keep generation ", *generation, ", only ",
         Join(kept, ", "));
}

}  // namespace

std::vector<GenerationInfo> ListGenerations(FileSystem& files, const std::string& model) {
  const ModelFolder folder(files, model);
  if (folder.IsGeneration()) return {InfoOf(SavedModel(files, model).manifest(), 0, folder.path())};
  std::vector<GenerationInfo> all;
  folder.ReadStably([&](const Pointer& pointer) { all = ListKept(folder, pointer); });
  return all;
}

std::vector<GenerationInfo> VerifyModel(FileSystem& files, const std::string& model) {
  const ModelFolder folder(files, model);
  if (folder.IsGeneration()) {
    SavedModel(files, model).Verify();
    return ListGenerations(files, model);
  }
  std::vector<GenerationInfo> all;
  folder.ReadStably([&](const Pointer& pointer) {
    all = ListKept(folder, pointer);
    for (int64_t last = pointer.head(); last >= 0; last = pointer.BaseOf(last) - 1) {
      checkpoint::VerifyGenerations(Chain(folder, pointer, last).generations());
    }
  });
  return all;
}

ApplyResult ApplyGenerations(FileSystem& files, const std::string& model,
                             const std::vector<std::string>& generations, int64_t keep) {
  Require(!generations.empty(), "there is nothing to apply");
  const std::vector<Generation> incoming = OpenEach(files, generations);
  FolderWriter writer(files, model);
  if (incoming.back().manifest().serving()) writer.RequireRoomForExport();
  const bool needs_head = incoming.front().is_delta();
  Pointer pointer = writer.History(needs_head || keep > 1);
  const Chain chain = OpenHead(writer.folder(), pointer, needs_head);
  const std::span<const Generation> fresh = NewAfter(chain, incoming);

  std::vector<checkpoint::NewGeneration> added;
  int64_t length = std::ssize(chain.generations());
  for (const Generation& generation : fresh) {
    length = generation.is_delta() ? length + 1 : 1;
    Require(Chain::HasRoom(length, generation.manifest()), generation.path(),
            ": with this delta the chain of ", model, " would have more than ", Chain::kMostFiles,
            " files; run `hedgerow merge` on it first");
    added.push_back({generation.is_delta(),
                     [&](const std::string& path) { return generation.CopyTo(files, path); }});
  }
  for (const Generation& generation : incoming) checkpoint::VerifyGenerations({&generation, 1});
  if (fresh.empty()) return {0, HeadInfo(chain.head().manifest(), writer.folder(), pointer)};
  pointer = writer.Commit(pointer, added, keep);
  return {std::ssize(fresh), HeadInfo(fresh.back().manifest(), writer.folder(), pointer)};
}

GenerationInfo MergeModel(FileSystem& files, const std::string& model, const std::string& out,
                          int64_t keep) {
  if (out == model) ModelFolder(files, model).RequireModel();
  // Locked before the model is opened, in case the two are one folder.
  FolderWriter writer(files, out);
  const SavedModel saved(files, model);
  if (saved.manifest().serving()) writer.RequireRoomForExport();
  Scope scope;
  saved.CreateVariables(scope);
  saved.LoadInto(scope, SavedModel::Parts::kAll);
  proto::Manifest manifest = saved.manifest();
  manifest.clear_parent();

  Pointer pointer = writer.History(keep > 1);
  // The merged save takes the place of a head that is the same state.
  if (keep > 1 && !pointer.kept.empty() &&
      ListKept(writer.folder(), {.kept = {pointer.kept.back()}}).back().id ==
          checkpoint::IdText(manifest.id())) {
    pointer.kept.pop_back();
  }
  const auto write = [&](const std::string& path) {
    return checkpoint::WriteGeneration(files, path, scope, manifest);
  };
  pointer = writer.Commit(pointer, {{false, write}}, keep);
  return HeadInfo(manifest, writer.folder(), pointer);
}

GenerationInfo RollBackModel(FileSystem& files, const std::string& model,
                             std::optional<uint64_t> generation) {
  ModelFolder(files, model).RequireModel();
  FolderWriter writer(files, model);
  Pointer pointer = writer.folder().ReadPointer();
  pointer.kept.resize(RollBackPosition(writer.folder(), pointer, generation) + 1);
  const Chain chain(writer.folder(), pointer, pointer.head());
  checkpoint::VerifyGenerations(chain.generations());
  writer.Commit(pointer, {}, std::ssize(pointer.kept));
  return HeadInfo(chain.head().manifest(), writer.folder(), pointer);
}

}  // namespace hedgerow
