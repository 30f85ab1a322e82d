#include "framework/checkpoint/folder_writer.h"

#include <algorithm>

#include "framework/base/error.h"
#include "framework/checkpoint/manifest_file.h"

namespace hedgerow::checkpoint {
namespace {

constexpr int64_t kDefaultKeep = 2;

std::string ParentOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  const size_t last = path.find_last_not_of('/', slash);
  return last == std::string::npos ? "/" : path.substr(0, last + 1);
}

// Runs a clean-up step. Its failure loses nothing, as the next save removes what is left.
template <typename Action>
void IgnoringFailure(const Action& action) noexcept {
  try {
    action();
  } catch (const std::exception&) {
    return;
  }
}

bool IsDaily(const proto::Manifest& manifest) {
  return DaysOf(manifest) > 0 || manifest.has_open_day();
}

// How many states the folder keeps. If the pointer does not say, this is the smallest number that
// explains the states that it lists.
int64_t KeepOf(const Pointer& pointer) {
  if (pointer.keep > 0) return pointer.keep;
  int64_t first_chain = 1;
  while (first_chain <= pointer.head() && pointer.kept[first_chain].delta) ++first_chain;
  return std::max(kDefaultKeep, std::ssize(pointer.kept) - first_chain + 1);
}

// Keeps the newest `keep` states and the generations that they build on. The state at `spared`
// stays, and counts among the `keep` unless that is 1. The state at `extra` stays and does not
// count.
void DropOldStates(std::vector<Pointer::Entry>& entries, int64_t keep,
                   std::optional<int64_t> spared = std::nullopt,
                   std::optional<int64_t> extra = std::nullopt) {
  int64_t oldest = std::ssize(entries) - keep;
  if (spared && *spared < oldest && keep > 1) ++oldest;
  bool is_parent = false;
  for (int64_t i = std::ssize(entries) - 1; i >= 0; --i) {
    if (i >= oldest || i == spared || i == extra || is_parent) {
      is_parent = entries[i].delta;
    } else {
      entries.erase(entries.begin() + i);
    }
  }
}

}  // namespace

bool AreOfOneDailyModel(const proto::Manifest& a, const proto::Manifest& b) {
  return IsDaily(a) && IsDaily(b) && LineageOf(a) == LineageOf(b);
}

Readers ReadersOfModel(FileSystem& files, const std::string& path) {
  const ModelFolder folder(files, path);
  Readers readers = files.Stat(path).readers;
  return readers &=
         files.Stat(JoinPath(path, folder.HasPointer() ? kPointerName : kManifestName)).readers;
}

FolderWriter::FolderWriter(FileSystem& files, std::string path, FolderOptions options)
    : folder_(files, std::move(path)), options_(options) {
  Require(options.keep.value_or(1) >= 1, "at least 1 save must be kept, not ",
          options.keep.value_or(1));
  try {
    CreateAndLock();
  } catch (const Error& error) {
    RemoveMadeFolders();
    Refuse("cannot save a model in ", folder_.path(), ": ", error.what());
  }
}

FolderWriter::~FolderWriter() { RemoveMadeFolders(); }

void FolderWriter::CreateAndLock() {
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

Pointer FolderWriter::CurrentPointer(bool needed) {
  // Someone may have removed the folder during a long run, since it was still empty.
  if (folder_.files().Stat(folder_.path()).kind == FileInfo::Kind::kMissing) CreateAndLock();
  if (!folder_.HasPointer()) return {};
  try {
    return folder_.ReadPointer();
  } catch (const InputError&) {
    if (needed || options_.keep > 1) throw;
    return {};
  }
}

std::optional<proto::Manifest> FolderWriter::StoredManifest() {
  std::vector<uint64_t> numbers;
  const Pointer pointer = CurrentPointer();
  numbers.reserve(pointer.kept.size());
  for (const Pointer::Entry& entry : pointer.kept) numbers.push_back(entry.number);
  if (numbers.empty()) numbers = folder_.Generations();
  std::ranges::sort(numbers, std::greater());
  for (const uint64_t number : numbers) {
    try {
      return ReadManifest(folder_.files(), JoinPath(folder_.PathOf(number), kManifestName), {});
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

void FolderWriter::RequireRoomFor(const proto::Manifest& incoming) {
  if (options_.overwrite) return;
  const std::optional<proto::Manifest> held = StoredManifest();
  if (!held) return;
  const auto require = [&](bool condition, const auto&... what) {
    Require(condition, folder_.path(), " holds ", what...,
            "; name another folder, or give --overwrite");
  };
  if (incoming.serving()) {
    require(held->serving(), "a model with its training state, which a serving export would lose");
    // A `daily` model with no lineage yet may own the folder's single day: its run was killed
    // between the first export and the first save.
    const bool may_be_first = IsDaily(incoming) && !LineageOf(incoming) && DaysOf(*held) == 1;
    require(!IsDaily(*held) || AreOfOneDailyModel(*held, incoming) || may_be_first,
            "the exports of a `daily` model, and this is another model");
  } else {
    require(!held->serving(), "a serving export, which this model would replace");
    // A copy of a `daily` model may take that model's later saves, unless `daily` has run in it.
    const bool follows = AreOfOneDailyModel(*held, incoming) && DaysOf(incoming) >= DaysOf(*held) &&
                         folder_.files().Stat(JoinPath(folder_.path(), kStampsName)).kind ==
                             FileInfo::Kind::kMissing;
    require(!IsDaily(*held) || follows, "a `daily` model of ", DaysOf(*held),
            " days, and only --resume or --warm_start from that folder goes on with it");
  }
}

std::optional<int64_t> FolderWriter::LastFinished(const Pointer& pointer, int64_t most_days) {
  for (int64_t i = pointer.head(); i >= 0; --i) {
    if (unfinished_.contains(pointer.kept[i].number)) continue;
    try {
      const proto::Manifest manifest = folder_.ManifestOf(pointer.kept[i]);
      if (manifest.has_position()) {
        unfinished_.insert(pointer.kept[i].number);
      } else if (DaysOf(manifest) <= most_days) {
        return i;
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

// The position of the previous day's last finished state. It is kept for `rollback --day`, however
// many saves the late rows and the edits of this day add.
std::optional<int64_t> FolderWriter::DayBefore(const Pointer& pointer) {
  const proto::Manifest head = folder_.ManifestOf(pointer.kept.back());
  if (head.serving() || DaysOf(head) == 0) return std::nullopt;
  return LastFinished(pointer, DaysOf(head) - 1);
}

// A new save is no more readable than the pointer. The pointer stands for the head here, because it
// is written with each head and a recursive chmod changes both.
Readers FolderWriter::ReadersOfNext() const {
  Readers readers = options_.readers;
  return readers &= folder_.files().Stat(JoinPath(folder_.path(), kPointerName)).readers;
}

Pointer FolderWriter::Commit(Pointer pointer, const std::vector<NewGeneration>& added, bool drops) {
  FileSystem& files = folder_.files();
  const int64_t keep =
      options_.keep.value_or(pointer.keep > 0 ? pointer.keep : KeepOf(CurrentPointer()));
  const bool spares = keep > 1 || (!added.empty() && added.back().unfinished);
  const std::optional<int64_t> spared = spares ? LastFinished(pointer) : std::nullopt;
  const Readers readers = ReadersOfNext();
  for (const uint64_t number : folder_.Generations()) {
    pointer.last_number = std::max(pointer.last_number, number);
  }
  std::vector<uint64_t> begun;
  try {
    if (!made_folders_.empty()) files.Restrict(folder_.path(), readers);
    if (!folder_.HasPointer()) folder_.StageEmptyPointer();
    for (const NewGeneration& generation : added) {
      const uint64_t number = ++pointer.last_number;
      const std::string path = folder_.PathOf(number);
      if (number == 0) throw Error(StrCat(folder_.path(), ": no number is left for a generation"));
      if (!files.MakeDirectory(path)) throw Error(StrCat(path, ": another run is saving there"));
      begun.push_back(number);
      files.Restrict(path, readers);
      (generation.draft ? pointer.drafts : pointer.kept)
          .push_back({number, generation.write(path), generation.delta});
      for (const std::string& name : files.List(path))
        files.Restrict(JoinPath(path, name), readers);
      files.SyncDirectory(path);
      if (generation.unfinished) unfinished_.insert(number);
    }
    if (drops) {
      DropOldStates(pointer.kept, keep, spared, keep > 1 ? DayBefore(pointer) : std::nullopt);
    }
    DropOldStates(pointer.drafts, 1);
    if (options_.keep || KeepOf(pointer) != keep || keep != kDefaultKeep) pointer.keep = keep;
    for (const std::string& made : made_folders_) files.SyncDirectory(ParentOf(made));
    folder_.SwitchPointer(pointer, readers);
  } catch (...) {
    CleanUpFailedCommit(begun);
    throw;
  }
  made_folders_.clear();
  // Until this returns, a power cut could bring the old pointer back.
  files.SyncDirectory(folder_.path());
  RemoveUnlisted(pointer);
  IgnoringFailure([&] { folder_.RemoveUndoMarks(); });
  return pointer;
}

void FolderWriter::Undo(uint64_t generation) {
  const int64_t keep = KeepOf(folder_.ReadPointer());
  folder_.MarkUndone(generation);
  folder_.files().SyncDirectory(folder_.path());
  IgnoringFailure([&] {
    Pointer pointer = folder_.ReadPointer();
    if (keep != kDefaultKeep) pointer.keep = keep;
    // This comes first, to free the disk space that the new pointer needs.
    RemoveUnlisted(pointer);
    Commit(pointer, {}, /*drops=*/false);
  });
}

void FolderWriter::RemoveUnlisted(const Pointer& pointer) noexcept {
  IgnoringFailure([&] {
    for (const uint64_t number : folder_.Generations()) {
      if (!pointer.Lists(number)) IgnoringFailure([&] { folder_.RemoveGeneration(number); });
    }
  });
}

void FolderWriter::CleanUpFailedCommit(const std::vector<uint64_t>& generations) noexcept {
  IgnoringFailure([&] {
    // Over a network, a rename that reports failure may have happened.
    const bool committed = !generations.empty() && folder_.HasPointer() &&
                           folder_.ReadPointer().Lists(generations.back());
    if (!committed) {
      for (const uint64_t number : generations) folder_.RemoveGeneration(number);
      folder_.files().SyncDirectory(folder_.path());
    }
    folder_.RemoveStagedPointer();
  });
}

}  // namespace hedgerow::checkpoint
