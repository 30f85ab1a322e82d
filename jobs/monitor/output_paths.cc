#include "jobs/monitor/output_paths.h"

#include <unistd.h>

#include <filesystem>

#include "data/formats/idx_names.h"
#include "framework/base/error.h"
#include "framework/registry/registry.h"
#include "jobs/editing/replace_file.h"

namespace hedgerow::jobs {
namespace {

bool AreSame(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored) || Resolved(a) == Resolved(b);
}

// The file that holds the labels of these images, or "".
std::string LabelsBeside(const std::string& images) {
  try {
    return FindIdxLabels(LocalFileSystem(), images);
  } catch (const InputError&) {
    return "";
  }
}

void RequireCreatable(const char* flag, const std::string& path) {
  try {
    LocalFileSystem().Create(path);
    LocalFileSystem().Remove(path);
  } catch (const Error& error) {
    Refuse(flag, ": ", error.what());
  }
}

// A folder counts as lying in itself.
bool LiesInFolder(const std::string& inner, const std::string& outer) {
  return Resolved(inner).starts_with(Resolved(outer));
}

}  // namespace

std::string Resolved(const std::string& path) {
  std::error_code ignored;
  return (std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored) / "")
      .string();
}

void RequireApart(const std::string& model, const std::string& other) {
  Require(!LiesInFolder(model, other) && !LiesInFolder(other, model), "the folders ", Quoted{model},
          " and ", Quoted{other}, " must be apart, with neither inside the other");
}

void RequireCacheOutside(const Data& data, const std::string& model) {
  const std::string cache = data.files() != nullptr ? data.files()->cache : "";
  Require(cache.empty() || model.empty() || !LiesInFolder(cache, model), "--cache is ",
          Quoted{cache}, ", but must be outside the model's folder ", Quoted{model});
}

OutputPaths::OutputPaths(Protected paths, bool overwrite)
    : protected_(std::move(paths)), overwrite_(overwrite) {
  for (const DataFile& file : protected_.data) {
    protected_.files.push_back(file.path == kStandardInputPath ? "/dev/stdin" : file.path);
    protected_.files.push_back(LabelsBeside(file.path));
  }
  std::ranges::copy(LoadedPlugins(), std::back_inserter(protected_.files));
  std::erase(protected_.files, "");
  std::erase(protected_.models, "");
}

void OutputPaths::RequireOutsideModels(const char* flag, const std::string& path) const {
  for (const std::string& model : protected_.models) {
    Require(!LiesInFolder(path, model), flag, ": ", Quoted{path}, " lies in ", Quoted{model},
            ", and a model's folder may hold nothing else");
  }
}

bool OutputPaths::ClaimFile(const OutputKind& kind, const std::string& path) {
  const char* flag = kind.flag;
  Require(path != "-", flag, " needs a file, as standard output holds the result");
  RequireOutsideModels(flag, path);
  const FileInfo info = WithContext(flag, [&] { return LocalFileSystem().Stat(path); });
  Require(info.kind != FileInfo::Kind::kFolder, flag, ": ", Quoted{path}, " is a folder");
  if (info.kind != FileInfo::Kind::kOther) {
    for (const std::string& other : protected_.files) {
      Require(!AreSame(path, other), flag, ": ", Quoted{path},
              " would replace a file that this command already uses");
    }
  }
  if (info.kind == FileInfo::Kind::kMissing) {
    Require(!info.is_link, flag, ": ", Quoted{path}, " is a link to nothing");
    RequireCreatable(flag, path);
  } else {
    Require(access(path.c_str(), W_OK) == 0, flag, ": ", Quoted{path}, " cannot be written");
  }
  protected_.files.push_back(path);
  return WithContext(flag, [&] {
    const bool own =
        info.kind == FileInfo::Kind::kFile && kind.begins(StartOfFile(LocalFileSystem(), path));
    if (!overwrite_) RequireOwnKind(LocalFileSystem(), path, kind.name, [&] { return own; });
    return own;
  });
}

void OutputPaths::ClaimFolder(const char* flag, const std::string& path) const {
  RequireOutsideModels(flag, path);
  std::error_code error;
  std::filesystem::create_directories(path, error);
  Require(!error, flag, ": cannot make the folder ", Quoted{path}, ": ", error.message());
  RequireCreatable(flag, JoinPath(path, StrCat(".hedgerow-probe-", getpid())));
}

}  // namespace hedgerow::jobs
