#include "framework/checkpoint/history.h"

#include <algorithm>
#include <functional>

#include "framework/base/error.h"
#include "framework/checkpoint/chain.h"
#include "framework/checkpoint/folder_writer.h"
#include "framework/checkpoint/manifest_file.h"
#include "framework/checkpoint/saved_model.h"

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
          .days = checkpoint::DaysOf(manifest)};
}

GenerationInfo HeadInfo(const proto::Manifest& manifest, const ModelFolder& folder,
                        const Pointer& pointer) {
  const uint64_t number = pointer.kept.back().number;
  return InfoOf(manifest, number, folder.PathOf(number));
}

std::vector<GenerationInfo> ListKept(const ModelFolder& folder, const Pointer& pointer) {
  std::vector<GenerationInfo> all;
  all.reserve(pointer.kept.size());
  for (const Pointer::Entry& entry : pointer.kept) {
    all.push_back(InfoOf(folder.ManifestOf(entry), entry.number, folder.PathOf(entry.number)));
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

// Opens the head's chain. The result is empty if there is no head, or if it is damaged and not
// `needed`.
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

// The incoming generations that the model does not have yet. Refuses any that is out of order.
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

// Whether `a` is older than `b`. Exports to one folder are compared by their numbers, and other
// states of one model by their steps.
bool IsOlder(const proto::Manifest& a, const proto::Manifest& b) {
  const auto series = [](const proto::Manifest& one) {
    return one.has_export_order() ? one.export_order().first() : one.id();
  };
  if (series(a) == series(b)) return a.export_order().number() < b.export_order().number();
  return a.step() < b.step() && a.seed() == b.seed() && a.program().name() == b.program().name() &&
         a.schema().SerializeAsString() == b.schema().SerializeAsString();
}

void RequireMayReplace(FolderWriter& writer, std::span<const Generation> fresh) {
  if (writer.options().overwrite) return;
  std::optional<proto::Manifest> before = writer.StoredManifest();
  for (auto first = fresh.begin(); first != fresh.end();) {
    const auto end = std::find_if_not(first + 1, fresh.end(), std::mem_fn(&Generation::is_delta));
    // A full save and its deltas are judged by the last of them.
    const Generation& last = *(end - 1);
    const proto::Manifest& next = last.manifest();
    if (before && !first->is_delta()) {
      // The copy of a `daily` model takes that model's later saves.
      if (!checkpoint::AreOfOneDailyModel(next, *before) || next.serving() != before->serving()) {
        writer.RequireRoomFor(next);
      }
      Require(!IsOlder(next, *before), last.path(), " is older than the state of ",
              writer.folder().path(),
              " that it would replace; `hedgerow rollback` goes back, and so does --overwrite");
    }
    before = next;
    first = end;
  }
}

int64_t RollBackPosition(const ModelFolder& folder, const Pointer& pointer,
                         std::optional<uint64_t> generation) {
  if (!generation) {
    if (!pointer.drafts.empty()) return pointer.head();
    Require(pointer.head() > 0, folder.path(), ": the folder keeps no earlier state",
            pointer.keep == 1 ? "; save with --keep=2 or more" : "");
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
    for (const Pointer& list : {pointer, pointer.OfDrafts()}) {
      for (int64_t last = list.head(); last >= 0; last = list.BaseOf(last) - 1) {
        checkpoint::VerifyGenerations(Chain(folder, list, last).generations());
      }
    }
  });
  return all;
}

ApplyResult ApplyGenerations(FileSystem& files, const std::string& model,
                             const std::vector<std::string>& generations,
                             checkpoint::FolderOptions options) {
  Require(!generations.empty(), "there is nothing to apply");
  const std::vector<Generation> incoming = OpenEach(files, generations);
  // A new model gets the permissions of its sources. One that exists keeps its own.
  if (!SavedModel::Exists(files, model)) {
    for (const std::string& path : generations) {
      options.readers &= checkpoint::ReadersOfModel(files, path);
    }
  }
  FolderWriter writer(files, model, options);
  const bool needs_head = incoming.front().is_delta();
  Pointer pointer = writer.CurrentPointer(needs_head);
  const Chain chain = OpenHead(writer.folder(), pointer, needs_head);
  const std::span<const Generation> fresh = NewAfter(chain, incoming);
  RequireMayReplace(writer, fresh);
  // Drop a damaged chain, so that no rollback can reach it.
  if (chain.empty() && !pointer.kept.empty()) pointer.kept.resize(pointer.BaseOf(pointer.head()));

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
  pointer = writer.Commit(pointer, added);
  return {std::ssize(fresh), HeadInfo(fresh.back().manifest(), writer.folder(), pointer)};
}

GenerationInfo MergeModel(FileSystem& files, const std::string& model, const std::string& out,
                          checkpoint::FolderOptions options) {
  if (out == model) ModelFolder(files, model).RequireModel();
  options.readers &= checkpoint::ReadersOfModel(files, model);
  // Locked before the model is opened, in case the two are one folder.
  FolderWriter writer(files, out, options);
  const SavedModel saved(files, model);
  const std::optional<proto::Manifest> held = writer.StoredManifest();
  const bool is_head = held && held->id() == saved.manifest().id();
  if (!is_head) writer.RequireRoomFor(saved.manifest());
  Scope scope;
  saved.CreateVariables(scope);
  saved.LoadInto(scope, SavedModel::Parts::kAll);
  proto::Manifest manifest = saved.manifest();
  manifest.clear_parent();
  const Attachments attachments = saved.LoadAttachments();
  checkpoint::DescribeAttachments(attachments, nullptr, manifest);

  Pointer pointer = writer.CurrentPointer();
  // The merged save takes the place of a head that is the same state.
  if (is_head && !pointer.kept.empty()) pointer.kept.pop_back();
  const auto write = [&](const std::string& path) {
    return checkpoint::WriteGeneration(files, path, scope, manifest, attachments);
  };
  pointer = writer.Commit(pointer, {{false, write}});
  return HeadInfo(manifest, writer.folder(), pointer);
}

GenerationInfo RollBackModel(FileSystem& files, const std::string& model,
                             std::optional<uint64_t> generation) {
  ModelFolder(files, model).RequireModel();
  FolderWriter writer(files, model);
  Pointer pointer = writer.folder().ReadPointer();
  const int64_t position = RollBackPosition(writer.folder(), pointer, generation);
  const Chain chain(writer.folder(), pointer, position);
  checkpoint::VerifyGenerations(chain.generations());
  if (position < pointer.head()) {
    writer.Undo(pointer.kept[position + 1].number);
  } else if (!pointer.drafts.empty()) {
    writer.Undo(pointer.drafts.front().number);
  }
  pointer.kept.resize(position + 1);
  return HeadInfo(chain.head().manifest(), writer.folder(), pointer);
}

}  // namespace hedgerow
