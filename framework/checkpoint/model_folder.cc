#include "framework/checkpoint/model_folder.h"

#include <algorithm>
#include <charconv>
#include <random>

#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/manifest_file.h"

namespace hedgerow::checkpoint {
namespace {

using Kind = FileInfo::Kind;

constexpr std::string_view kStagedPointerName = "hedgerow-current.new";
constexpr std::string_view kGenerationPrefix = "hedgerow-";
constexpr std::string_view kUndoPrefix = "hedgerow.undo-";
constexpr std::string_view kTablePrefix = "table-";
constexpr size_t kWordBytes = sizeof(uint64_t);
constexpr size_t kEntryBytes = 3 * kWordBytes;
// Each further attempt means that a whole save ended while the folder was being read.
constexpr int kReadAttempts = 100;

std::string GenerationName(uint64_t generation) {
  constexpr size_t kDigits = 6;
  const std::string digits = std::to_string(generation);
  return StrCat(kGenerationPrefix, std::string(kDigits - std::min(kDigits, digits.size()), '0'),
                digits);
}

std::optional<uint64_t> NumberAfter(std::string_view prefix, std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  uint64_t number = 0;
  const char* end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

std::optional<uint64_t> GenerationOf(std::string_view name) {
  const std::optional<uint64_t> number = NumberAfter(kGenerationPrefix, name);
  return number && GenerationName(*number) == name ? number : std::nullopt;
}

// Files that file browsers and file systems create by themselves.
bool IsJunkFile(std::string_view name) {
  return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" ||
         name == ".directory" || name == "lost+found" || name.starts_with("._") ||
         name.starts_with(".nfs");
}

bool IsTableFile(std::string_view name) {
  const size_t dot = name.find('.');
  return NumberAfter(kTablePrefix, name.substr(0, dot)) &&
         (dot == std::string_view::npos || NumberAfter(".", name.substr(dot)));
}

bool BelongsInGeneration(std::string_view name) {
  return name == kManifestName || name == kParametersName || name == kAttachmentsName ||
         IsTableFile(name) || IsJunkFile(name);
}

bool BelongsInFolder(std::string_view name) {
  return name == kPointerName || name == kStagedPointerName || name == kStampsName ||
         name == kStagedStampsName || NumberAfter(kUndoPrefix, name);
}

std::vector<Pointer::Entry> ParseEntries(std::string_view bytes, uint64_t last_number,
                                         const std::string& file) {
  const auto word = [&](size_t at) { return ReadNumber<uint64_t>(&bytes[at]); };
  std::vector<Pointer::Entry> entries;
  uint64_t previous = 0;
  for (size_t at = 0; at < bytes.size(); at += kEntryBytes) {
    const uint64_t number = word(at);
    const uint64_t delta = word(at + 2 * kWordBytes);
    if (number <= previous || number > last_number || delta > (previous == 0 ? 0U : 1U)) {
      RefuseDamaged(file, StrCat("generation ", number, " is out of place"));
    }
    entries.push_back({number, word(at + kWordBytes), delta != 0});
    previous = number;
  }
  return entries;
}

}  // namespace

std::string TableFileName(int position, int file) {
  return StrCat(kTablePrefix, position, file > 0 ? StrCat(".", file) : "");
}

std::optional<int64_t> Pointer::PositionOf(uint64_t number) const {
  const auto found = std::ranges::lower_bound(kept, number, {}, &Entry::number);
  if (found == kept.end() || found->number != number) return std::nullopt;
  return found - kept.begin();
}

int64_t Pointer::BaseOf(int64_t position) const {
  while (kept[position].delta) --position;
  return position;
}

ModelFolder::ModelFolder(FileSystem& files, std::string path)
    : files_(&files), path_(std::move(path)) {
  Require(!path_.empty(), "the path of the model is empty");
  while (path_.size() > 1 && path_.back() == '/') path_.pop_back();
}

std::string ModelFolder::PathOf(uint64_t generation) const {
  return JoinPath(path_, GenerationName(generation));
}

bool ModelFolder::HasPointer() const {
  return files_->Stat(JoinPath(path_, kPointerName)).kind != Kind::kMissing;
}

bool ModelFolder::IsGeneration() const {
  return !HasPointer() && (files_->Stat(JoinPath(path_, kManifestName)).kind != Kind::kMissing ||
                           files_->Stat(JoinPath(path_, kParametersName)).kind != Kind::kMissing);
}

void ModelFolder::RequireModel() const {
  const Kind kind = files_->Stat(path_).kind;
  Require(kind != Kind::kMissing, path_, ": there is no such model folder");
  Require(kind == Kind::kFolder, path_,
          ": this is a file, and a model is a folder, as written by --out");
  Require(HasPointer(), path_, ": the folder holds no model: ", JoinPath(path_, kPointerName),
          " is missing");
}

Pointer ModelFolder::ReadPointer() const {
  const std::string file = JoinPath(path_, kPointerName);
  uint32_t version = 0;
  const std::string payload =
      ReadSealed(*files_, file, FileKind::kPointer, limits::kManifestBytes, &version);
  const size_t start = (version == 1 ? 1 : 3) * kWordBytes;
  if (payload.size() <= start || (payload.size() - start) % kEntryBytes != 0) {
    RefuseDamaged(file, StrCat("it is cut short, or is not of format version ", version));
  }
  const auto word = [&](size_t index) {
    return index * kWordBytes < start ? ReadNumber<uint64_t>(&payload[index * kWordBytes]) : 0;
  };
  const std::string_view entries = std::string_view(payload).substr(start);
  if (word(1) > INT32_MAX || word(2) >= entries.size() / kEntryBytes) {
    RefuseDamaged(file, "its counts of states are impossible");
  }
  const size_t first_draft = entries.size() - word(2) * kEntryBytes;
  Pointer pointer{word(0), ParseEntries(entries.substr(0, first_draft), word(0), file),
                  ParseEntries(entries.substr(first_draft), word(0), file),
                  static_cast<int64_t>(word(1))};
  for (const uint64_t undone : UndoMarks()) {
    if (const auto at = pointer.PositionOf(undone); at > 0) pointer.kept.resize(*at);
    if (const auto at = pointer.OfDrafts().PositionOf(undone)) pointer.drafts.resize(*at);
  }
  return pointer;
}

proto::Manifest ModelFolder::ManifestOf(const Pointer::Entry& entry) const {
  return ReadManifest(*files_, JoinPath(PathOf(entry.number), kManifestName),
                      entry.manifest_checksum);
}

void ModelFolder::ReadStably(FunctionRef<void(const Pointer&)> read) const {
  RequireModel();
  for (int attempt = 1;; ++attempt) {
    const Pointer pointer = ReadPointer();
    try {
      read(pointer);
      return;
    } catch (const InputError&) {
      // A writer removes a generation only after moving the pointer on.
      if (attempt == kReadAttempts || ReadPointer() == pointer) throw;
    }
  }
}

void ModelFolder::SwitchPointer(const Pointer& pointer, const Readers& readers) const {
  const uint32_t version = pointer.keep > 0 || !pointer.drafts.empty() ? 2 : 1;
  std::string payload = BytesOf(pointer.last_number);
  if (version > 1) payload += BytesOf(pointer.keep) + BytesOf(uint64_t{pointer.drafts.size()});
  for (const auto* list : {&pointer.kept, &pointer.drafts}) {
    for (const Pointer::Entry& entry : *list) {
      payload += StrCat(BytesOf(entry.number), BytesOf(entry.manifest_checksum),
                        BytesOf(uint64_t{entry.delta}));
    }
  }
  const std::string staged = JoinPath(path_, kStagedPointerName);
  WriteSealed(*files_, staged, FileKind::kPointer, payload, version);
  files_->Restrict(staged, readers);
  // The generation's own name must reach the disk before the rename can.
  files_->SyncDirectory(path_);
  files_->Rename(staged, JoinPath(path_, kPointerName));
}

std::string ModelFolder::UndoMarkOf(uint64_t generation) const {
  return JoinPath(path_, StrCat(kUndoPrefix, generation));
}

std::vector<uint64_t> ModelFolder::UndoMarks() const {
  std::vector<uint64_t> marks;
  for (const std::string& name : files_->List(path_)) {
    if (const auto generation = NumberAfter(kUndoPrefix, name)) marks.push_back(*generation);
  }
  return marks;
}

void ModelFolder::MarkUndone(uint64_t generation) const { files_->Create(UndoMarkOf(generation)); }

void ModelFolder::RemoveUndoMarks() const {
  for (const uint64_t generation : UndoMarks()) files_->Remove(UndoMarkOf(generation));
}

void ModelFolder::ProbeWriting() const {
  RemoveStagedPointer();
  files_->Create(JoinPath(path_, kStagedPointerName));
  RemoveStagedPointer();
}

void ModelFolder::RequireSeenByAll(Cluster& cluster) const {
  if (cluster.alone()) return;
  const std::string probe = JoinPath(path_, kStagedPointerName);
  const std::string token = cluster.BroadcastText(StrCat(std::random_device()()));
  if (cluster.leads()) files_->Create(probe)->WriteAt(0, token);
  cluster.Barrier();
  const bool seen = HasStagedPointer() && files_->Stat(probe).size == std::ssize(token) &&
                    ReadWholeFile(*files_, probe, std::ssize(token)) == token;
  const std::vector<std::string> blind = cluster.AllGather(seen ? "" : "blind");
  if (cluster.leads()) RemoveStagedPointer();
  const auto first = std::ranges::find_if_not(blind, &std::string::empty);
  Require(first == blind.end(), "cannot save a model in ", path_, ": rank ", first - blind.begin(),
          " does not see what rank 0 writes there; all ranks need one shared folder");
}

std::vector<uint64_t> ModelFolder::Generations() const {
  std::vector<uint64_t> generations;
  for (const std::string& name : files_->List(path_)) {
    if (const auto generation = GenerationOf(name)) generations.push_back(*generation);
  }
  return generations;
}

void ModelFolder::RemoveGeneration(uint64_t generation) const {
  const std::string folder = PathOf(generation);
  // What lies behind a link may be another folder's model.
  if (!files_->Stat(folder).is_link) {
    for (const std::string& name : files_->List(folder)) {
      if (BelongsInGeneration(name)) files_->Remove(JoinPath(folder, name));
    }
  }
  files_->Remove(folder);
}

void ModelFolder::StageEmptyPointer() const {
  files_->Create(JoinPath(path_, kStagedPointerName));
  files_->SyncDirectory(path_);
}

bool ModelFolder::HasStagedPointer() const {
  return files_->Stat(JoinPath(path_, kStagedPointerName)).kind != Kind::kMissing;
}

void ModelFolder::RemoveStagedPointer() const {
  const std::string staged = JoinPath(path_, kStagedPointerName);
  const FileInfo info = files_->Stat(staged);
  if (info.kind != Kind::kMissing || info.is_link) files_->Remove(staged);
}

std::optional<std::string> ModelFolder::FindForeignEntry() const {
  for (const std::string& name : files_->List(path_)) {
    if (IsJunkFile(name)) continue;
    const std::string entry = JoinPath(path_, name);
    const Kind kind = files_->Stat(entry).kind;
    if (kind == Kind::kFile && BelongsInFolder(name)) continue;
    if (kind != Kind::kFolder || !GenerationOf(name)) return name;
    for (const std::string& inner : files_->List(entry)) {
      if (!BelongsInGeneration(inner)) return JoinPath(name, inner);
    }
  }
  return std::nullopt;
}

}  // namespace hedgerow::checkpoint
