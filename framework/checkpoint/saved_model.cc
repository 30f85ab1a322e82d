#include "framework/checkpoint/saved_model.h"

#include <map>

#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/manifest_file.h"
#include "framework/checkpoint/parameter_file.h"
#include "framework/checkpoint/table_file.h"
#include "framework/error.h"

namespace hedgerow {
namespace {

// Each further attempt means that a whole save ended while a few files were being opened.
constexpr int kOpenAttempts = 100;

void RequireModelFolder(const checkpoint::ModelFolder& folder) {
  const std::string& path = folder.path();
  const FileInfo::Kind kind = folder.files().Stat(path).kind;
  Require(kind != FileInfo::Kind::kMissing, path, ": there is no such model folder");
  Require(kind == FileInfo::Kind::kFolder, path,
          ": this is a file, and a model is a folder, as written by --out");
  Require(folder.HasPointer(), path,
          ": the folder holds no model: ", JoinPath(path, checkpoint::kPointerName), " is missing");
}

// Variables fit each other if these descriptions are equal.
using Descriptions = std::map<std::string, std::string>;

std::string DescribeParameter(const Shape& shape) { return StrCat("a parameter of shape ", shape); }
std::string DescribeTable(int64_t width) { return StrCat("a table of shape [-1, ", width, "]"); }

Descriptions Describe(const proto::Manifest& manifest) {
  Descriptions all;
  for (const proto::SavedParameter& saved : manifest.parameter()) {
    all[saved.name()] = DescribeParameter(checkpoint::ShapeOf(saved));
  }
  for (const proto::SavedTable& saved : manifest.table()) {
    all[saved.name()] = DescribeTable(saved.width());
  }
  return all;
}

Descriptions Describe(const Scope& scope) {
  Descriptions all;
  for (const auto& [name, variable] : scope.variables()) {
    if (variable.is_parameter()) all[name] = DescribeParameter(variable.meta().shape);
    if (variable.kind() == VarKind::kTable) all[name] = DescribeTable(variable.table().width());
  }
  return all;
}

// Null unless the scope itself has a parameter or a table of that name.
Variable* FindLearned(Scope& scope, const std::string& name) {
  const auto found = scope.variables().find(name);
  if (found == scope.variables().end()) return nullptr;
  Variable& variable = found->second;
  return variable.is_parameter() || variable.kind() == VarKind::kTable ? &variable : nullptr;
}

}  // namespace

SavedModel::SavedModel(FileSystem& files, std::string folder) {
  const checkpoint::ModelFolder model(files, std::move(folder));
  path_ = model.path();
  RequireModelFolder(model);
  for (int attempt = 1;; ++attempt) {
    const checkpoint::Pointer pointer = model.ReadPointer();
    try {
      OpenGeneration(model, pointer);
      return;
    } catch (const InputError&) {
      // A writer removes a generation only after moving the pointer on.
      if (attempt == kOpenAttempts || model.ReadPointer() == pointer) throw;
    }
  }
}

void SavedModel::OpenGeneration(const checkpoint::ModelFolder& folder,
                                const checkpoint::Pointer& pointer) {
  files_.clear();
  parameter_segments_.clear();
  table_segments_.clear();
  manifest_ = checkpoint::ReadManifest(folder.files(),
                                       folder.PathOf(pointer.generation, checkpoint::kManifestName),
                                       pointer.manifest_checksum);
  const auto open = [&](std::string_view name, checkpoint::FileKind kind,
                        const std::vector<proto::Segment>& segments) {
    files_.push_back(
        checkpoint::OpenWithHeader(folder.files(), folder.PathOf(pointer.generation, name), kind));
    return checkpoint::LocateSegments(*files_.back(), segments);
  };

  std::vector<proto::Segment> listed;
  for (const proto::SavedParameter& saved : manifest_.parameter()) {
    listed.insert(listed.end(), saved.segment().begin(), saved.segment().end());
  }
  const Segments all = open(checkpoint::kParametersName, checkpoint::FileKind::kParameters, listed);
  auto next = all.begin();
  for (const proto::SavedParameter& saved : manifest_.parameter()) {
    parameter_segments_.emplace_back(next, next + saved.segment_size());
    next += saved.segment_size();
  }

  for (int i = 0; i < manifest_.table_size(); ++i) {
    listed.clear();
    for (const auto& shard : manifest_.table(i).shard()) listed.push_back(shard.segment());
    table_segments_.push_back(
        open(checkpoint::TableFileName(i), checkpoint::FileKind::kTable, listed));
  }
}

void SavedModel::Verify() const {
  for (const Segments& segments : parameter_segments_) checkpoint::VerifySegments(segments);
  for (const Segments& segments : table_segments_) checkpoint::VerifySegments(segments);
}

void SavedModel::RequireSameVariables(const Scope& scope, Parts parts) const {
  const Descriptions saved = Describe(manifest_);
  const Descriptions wanted = Describe(scope);
  std::vector<std::string> unwanted;
  for (const auto& [name, description] : saved) {
    if (!wanted.contains(name)) unwanted.push_back(name);
  }
  for (const auto& [name, description] : wanted) {
    const auto found = saved.find(name);
    if (found == saved.end()) {
      Refuse(path_, ": the program has ", Quoted{name}, ", ", description,
             ", which the model lacks", Suggest(name, unwanted));
    }
    Require(found->second == description, path_, ": ", Quoted{name}, " is ", found->second,
            " in the model, and ", description, " in the program");
  }
  if (parts == Parts::kAll && !unwanted.empty()) {
    Refuse(path_, ": the model has ", Quoted{unwanted[0]}, ", ", saved.at(unwanted[0]),
           ", which the program lacks");
  }
}

void SavedModel::LoadInto(Scope& scope, Parts parts) const {
  RequireSameVariables(scope, parts);
  const auto extra =
      parts == Parts::kAll ? checkpoint::ExtraState::kKeep : checkpoint::ExtraState::kSkip;
  const auto load = [&](const std::string& name, const Segments& segments, const auto& fill) {
    WithContext(StrCat("loading ", Quoted{name}), [&] {
      if (Variable* variable = FindLearned(scope, name)) {
        fill(*variable);
      } else {
        checkpoint::VerifySegments(segments);
      }
    });
  };
  for (int i = 0; i < manifest_.parameter_size(); ++i) {
    const proto::SavedParameter& saved = manifest_.parameter(i);
    load(saved.name(), parameter_segments_[i], [&](Variable& variable) {
      checkpoint::LoadParameter(saved, parameter_segments_[i], extra, variable.parameter());
    });
  }
  for (int i = 0; i < manifest_.table_size(); ++i) {
    const proto::SavedTable& saved = manifest_.table(i);
    load(saved.name(), table_segments_[i], [&](Variable& variable) {
      checkpoint::LoadTable(saved, table_segments_[i], extra, variable.table());
    });
  }
}

}  // namespace hedgerow
