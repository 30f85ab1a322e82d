#include "jobs/editing/legacy_model.h"

#include <algorithm>

#include "framework/base/error.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/sparse_parameter.h"
#include "jobs/editing/replace_file.h"

namespace hedgerow {
namespace {

std::vector<std::string> ParameterNames(const Scope& scope) {
  std::vector<std::string> names;
  for (const auto& [name, variable] : scope.variables()) {
    if (variable.is_parameter()) names.push_back(name);
  }
  Require(!names.empty(), "the model has no parameter but tables, which legacy files cannot hold");
  return names;
}

void RequireAmong(const std::string& name, const std::vector<std::string>& names) {
  if (std::ranges::count(names, name) > 0) return;
  Refuse("the model has no dense or sparse parameter ", Quoted{name}, Suggest(name, names));
}

std::optional<SparseFormat> FileFormat(const LegacyFiles& legacy, const Parameter& parameter) {
  using Layout = LegacyFiles::Layout;
  if (legacy.layout == Layout::kAsStored) return FormatOf(parameter);
  if (legacy.layout == Layout::kDense || parameter.shape().rank() < 2) return std::nullopt;
  return legacy.layout == Layout::kCsr ? SparseFormat::kCsr : SparseFormat::kCsc;
}

std::string PathOf(const LegacyFiles& legacy, const std::string& name) {
  return legacy.parameter.empty() ? JoinPath(legacy.path, name) : legacy.path;
}

void Import(FileSystem& files, const LegacyFiles& source, const std::string& name,
            Parameter& parameter) {
  const std::string path = PathOf(source, name);
  const std::unique_ptr<ReadableFile> file =
      WithContext(StrCat("parameter ", Quoted{name}), [&] { return files.Open(path); });
  Parameter read = WithContext(StrCat(path, ": parameter ", Quoted{name}), [&] {
    return ReadLegacyFile(*file, parameter.shape(), FileFormat(source, parameter));
  });
  // Expanding turns the mask off outside the pattern.
  if (!parameter.pattern() && CountKept(read).PrunedShare() > 0) read.AddState(MaskSpec());
  SetFormat(read, FormatOf(parameter));
  if (parameter.is_static()) read.MakeStatic();
  parameter = std::move(read);
}

void PrepareFolder(FileSystem& files, const std::string& folder,
                   const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    Require(name != "." && name != ".." && name.find('/') == std::string::npos &&
                name.find('\0') == std::string::npos,
            "no file can be named ", Quoted{name}, "; write that one with --parameter");
  }
  const FileInfo::Kind kind = files.Stat(folder).kind;
  if (kind == FileInfo::Kind::kFolder) return;
  Require(kind == FileInfo::Kind::kMissing, folder,
          ": this is not a folder; one file needs --parameter=NAME");
  const std::string parent = FolderOf(folder.substr(0, folder.find_last_not_of('/') + 1));
  Require(files.Stat(parent).kind == FileInfo::Kind::kFolder, folder, ": there is no folder ",
          parent);
  files.MakeDirectory(folder);
  files.SyncDirectory(parent);
}

}  // namespace

LegacyImport ImportLegacy(FileSystem& files, const LegacyFiles& source, Scope& scope) {
  const std::vector<std::string> names = ParameterNames(scope);
  std::vector<std::string> offered = {source.parameter};
  if (source.parameter.empty()) {
    Require(files.Stat(source.path).kind == FileInfo::Kind::kFolder, source.path,
            ": this is not a folder; one file needs --parameter=NAME");
    offered = files.List(source.path);
  } else {
    RequireAmong(source.parameter, names);
  }
  LegacyImport result;
  std::ranges::set_intersection(names, offered, std::back_inserter(result.loaded));
  std::ranges::set_difference(names, offered, std::back_inserter(result.missing));
  std::ranges::set_difference(offered, names, std::back_inserter(result.ignored));
  Require(!result.loaded.empty(), source.path, ": no file is named after a parameter, such as ",
          Quoted{names.front()});
  for (const std::string& name : result.loaded) {
    Parameter& parameter = scope.Get(name).parameter();
    const bool was_masked = !parameter.pattern() && CountKept(parameter).PrunedShare() > 0;
    Import(files, source, name, parameter);
    if (FindMask(parameter) != nullptr) {
      result.masked.push_back(name);
    } else if (was_masked) {
      result.unmasked.push_back(name);
    }
  }
  return result;
}

std::vector<std::string> ExportLegacy(FileSystem& files, const LegacyFiles& target,
                                      const LegacyOptions& options, Scope& scope) {
  std::vector<std::string> names = ParameterNames(scope);
  if (target.parameter.empty()) {
    PrepareFolder(files, target.path, names);
  } else {
    RequireAmong(target.parameter, names);
    names = {target.parameter};
  }
  for (const std::string& name : names) {
    if (options.overwrite) break;
    const std::string path = PathOf(target, name);
    RequireOwnKind(files, path, "a legacy parameter",
                   [&] { return IsLegacyFile(*files.Open(path)); });
  }
  for (const std::string& name : names) {
    Parameter& parameter = scope.Get(name).parameter();
    SetFormat(parameter, FileFormat(target, parameter));
    ReplaceFile(files, PathOf(target, name), options.most,
                [&](ByteSink write) { WriteLegacyFile(parameter, options.precision, write); });
  }
  return names;
}

}  // namespace hedgerow
