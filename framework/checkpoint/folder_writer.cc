#include "framework/checkpoint/folder_writer.h"

#include <algorithm>

#include "framework/checkpoint/manifest_file.h"
#include "framework/error.h"

namespace hedgerow::checkpoint {
namespace {

std::string ParentOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  const size_t last = path.find_last_not_of('/', slash);
  return last == std::string::npos ? "/" : path.substr(0, last + 1);
}

// For tidying up, whose failure loses nothing: the next save removes what is left.
template <typename Action>
void IgnoringFailure(const Action& action) noexcept {
  try {
    action();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace

FolderWriter::FolderWriter(FileSystem& files, std::string path) : folder_(files, std::move(path)) {
  try {
    Claim();
  } catch (const Error& error) {
    RemoveMadeFolders();
    Refuse("cannot save a model in ", folder_.path(), ": ", error.what());
  }
}

FolderWriter::~FolderWriter() { RemoveMadeFolders(); }

void FolderWriter::Claim() {
  MakeFolders(folder_.path());
  lock_ = folder_.files().Lock(folder_.path());
  if (lock_ == nullptr) {
    made_folders_.clear();  // the other writer needs them
    Refuse("another run is already saving there");
  }
  if (const std::optional<std::string> foreign = folder_.FindForeignEntry()) {
    Refuse("the folder holds ", Quoted{*foreign},
           ", which is not part of a model; name a new or empty folder, or a model to replace");
  }
  if (!folder_.HasPointer()) RemoveUncommitted();
  folder_.ProbeWriting();
}

void FolderWriter::RemoveUncommitted() {
  const std::vector<uint64_t> generations = folder_.Generations();
  if (generations.empty()) return;
  Require(folder_.HasStagedPointer(), JoinPath(folder_.path(), kPointerName),
          " is missing, but the folder holds saves; restore that file, or `hedgerow apply` them to "
          "a new folder");
  for (const uint64_t number : generations) folder_.RemoveGeneration(number);
  folder_.files().SyncDirectory(folder_.path());
}

void FolderWriter::MakeFolders(const std::string& path) {
  const FileInfo info = folder_.files().Stat(path);
  if (info.kind == FileInfo::Kind::kFolder) return;
  Require(info.kind == FileInfo::Kind::kMissing, path, " is a file, where a folder is needed");
  Require(!info.is_link, path, " is a link to nothing");
  if (const std::string parent = ParentOf(path); parent != path) MakeFolders(parent);
  if (folder_.files().MakeDirectory(path)) made_folders_.push_back(path);
}

void FolderWriter::RemoveMadeFolders() noexcept {
  for (; !made_folders_.empty(); made_folders_.pop_back()) {
    IgnoringFailure([&] { folder_.files().Remove(made_folders_.back()); });
  }
}

Pointer FolderWriter::History(bool needed) {
  // The folder may have looked empty and unused during a long run.
  if (folder_.files().Stat(folder_.path()).kind == FileInfo::Kind::kMissing) Claim();
  if (!folder_.HasPointer()) return {};
  try {
    return folder_.ReadPointer();
  } catch (const InputError&) {
    if (needed) throw;
    return {};
  }
}

void FolderWriter::RequireRoomForExport() {
  const Pointer pointer = History(true);
  if (pointer.kept.empty()) return;
  const Pointer::Entry& head = pointer.kept.back();
  const std::string path = JoinPath(folder_.PathOf(head.number), kManifestName);
  Require(ReadManifest(folder_.files(), path, head.manifest_checksum).serving(), folder_.path(),
          " holds a model with its training state, which a serving export would lose; name another "
          "folder");
}

Pointer FolderWriter::Commit(Pointer pointer, const std::vector<NewGeneration>& added,
                             int64_t keep) {
  FileSystem& files = folder_.files();
  std::vector<uint64_t> present = folder_.Generations();
  for (const uint64_t number : present) pointer.last_number = std::max(pointer.last_number, number);
  std::vector<uint64_t> begun;
  try {
    if (!folder_.HasPointer()) folder_.StageEmptyPointer();
    for (const NewGeneration& generation : added) {
      const uint64_t number = ++pointer.last_number;
      const std::string path = folder_.PathOf(number);
      if (number == 0) throw Error(StrCat(folder_.path(), ": no number is left for a generation"));
      if (!files.MakeDirectory(path)) throw Error(StrCat(path, ": another run is saving there"));
      begun.push_back(number);
      pointer.kept.push_back({number, generation.write(path), generation.delta});
      files.SyncDirectory(path);
    }
    const int64_t oldest = std::ssize(pointer.kept) - std::min(keep, std::ssize(pointer.kept));
    pointer.kept.erase(pointer.kept.begin(), pointer.kept.begin() + pointer.BaseOf(oldest));
    for (const std::string& made : made_folders_) files.SyncDirectory(ParentOf(made));
    folder_.SwitchPointer(pointer);
  } catch (...) {
    Abandon(begun);
    throw;
  }
  made_folders_.clear();
  // Until this returns, a power cut could bring the old pointer back.
  files.SyncDirectory(folder_.path());
  present.insert(present.end(), begun.begin(), begun.end());
  for (const uint64_t number : present) {
    if (!pointer.PositionOf(number)) IgnoringFailure([&] { folder_.RemoveGeneration(number); });
  }
  return pointer;
}

void FolderWriter::Abandon(const std::vector<uint64_t>& generations) noexcept {
  IgnoringFailure([&] {
    // Over a network, a rename that reports failure may have happened.
    const bool committed = !generations.empty() && folder_.HasPointer() &&
                           folder_.ReadPointer().PositionOf(generations.back());
    if (!committed) {
      for (const uint64_t number : generations) folder_.RemoveGeneration(number);
      folder_.files().SyncDirectory(folder_.path());
    }
    folder_.RemoveStagedPointer();
  });
}

}  // namespace hedgerow::checkpoint
