#include "framework/checkpoint/model_writer.h"

#include <algorithm>

#include "framework/checkpoint/manifest_file.h"
#include "framework/checkpoint/parameter_file.h"
#include "framework/checkpoint/table_file.h"
#include "framework/error.h"

namespace hedgerow {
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

ModelWriter::ModelWriter(FileSystem& files, std::string folder)
    : folder_(files, std::move(folder)) {
  try {
    Claim();
  } catch (const Error& error) {
    RemoveMadeFolders();
    Refuse("cannot save a model in ", folder_.path(), ": ", error.what());
  }
}

ModelWriter::~ModelWriter() { RemoveMadeFolders(); }

void ModelWriter::Claim() {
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
  folder_.ProbeWriting();
}

void ModelWriter::MakeFolders(const std::string& path) {
  const FileInfo info = folder_.files().Stat(path);
  if (info.kind == FileInfo::Kind::kFolder) return;
  Require(info.kind == FileInfo::Kind::kMissing, path, " is a file, where a folder is needed");
  Require(!info.is_link, path, " is a link to nothing");
  if (const std::string parent = ParentOf(path); parent != path) MakeFolders(parent);
  if (folder_.files().MakeDirectory(path)) made_folders_.push_back(path);
}

void ModelWriter::RemoveMadeFolders() noexcept {
  for (; !made_folders_.empty(); made_folders_.pop_back()) {
    IgnoringFailure([&] { folder_.files().Remove(made_folders_.back()); });
  }
}

void ModelWriter::Save(proto::Manifest manifest, const RunState& run, const Scope& scope) {
  FileSystem& files = folder_.files();
  manifest.set_seed(run.seed);
  manifest.set_step(run.step);
  // The folder may have looked empty and unused during a long run.
  if (files.Stat(folder_.path()).kind == FileInfo::Kind::kMissing) Claim();

  const std::vector<uint64_t> older = folder_.Generations();
  const uint64_t generation = older.empty() ? 1 : std::ranges::max(older) + 1;
  if (!files.MakeDirectory(folder_.PathOf(generation))) {
    throw Error(StrCat(folder_.PathOf(generation), ": another run is saving there"));
  }
  try {
    const uint64_t checksum = WriteGeneration(generation, manifest, scope);
    for (const std::string& made : made_folders_) files.SyncDirectory(ParentOf(made));
    folder_.SwitchPointer({generation, checksum});
  } catch (...) {
    Abandon(generation);
    throw;
  }
  made_folders_.clear();
  // Until this returns, a power cut could bring the old pointer back.
  files.SyncDirectory(folder_.path());
  for (const uint64_t old : older) IgnoringFailure([&] { folder_.RemoveGeneration(old); });
}

uint64_t ModelWriter::WriteGeneration(uint64_t generation, proto::Manifest& manifest,
                                      const Scope& scope) {
  FileSystem& files = folder_.files();
  manifest.clear_parameter();
  manifest.clear_table();
  checkpoint::SaveParameters(files, folder_.PathOf(generation, checkpoint::kParametersName), scope,
                             manifest);
  for (const auto& [name, variable] : scope.variables()) {
    if (variable.kind() != VarKind::kTable) continue;
    const std::string path =
        folder_.PathOf(generation, checkpoint::TableFileName(manifest.table_size()));
    *manifest.add_table() = checkpoint::SaveTable(files, path, name, variable.table());
  }
  const uint64_t checksum = checkpoint::WriteManifest(
      files, folder_.PathOf(generation, checkpoint::kManifestName), manifest);
  files.SyncDirectory(folder_.PathOf(generation));
  return checksum;
}

void ModelWriter::Abandon(uint64_t generation) noexcept {
  IgnoringFailure([&] {
    folder_.RemoveStagedPointer();
    // Over a network, a rename that reports failure may have happened.
    if (folder_.HasPointer() && folder_.ReadPointer().generation == generation) return;
    folder_.RemoveGeneration(generation);
  });
}

}  // namespace hedgerow
