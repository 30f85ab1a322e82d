#include "framework/checkpoint/saved_model.h"

#include <algorithm>
#include <map>

#include "framework/base/error.h"
#include "framework/checkpoint/parameter_file.h"
#include "framework/checkpoint/records.h"
#include "framework/checkpoint/table_file.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/sparse_parameter.h"
#include "framework/registry/initializer.h"
#include "framework/update/lazy_rows.h"

namespace hedgerow {
namespace {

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

// Empty for a variable that is neither a parameter nor a table.
std::string Describe(const Variable& variable) {
  if (variable.is_parameter()) return DescribeParameter(variable.parameter().shape());
  return variable.kind() == VarKind::kTable ? DescribeTable(variable.table().width()) : "";
}

Descriptions Describe(const Scope& scope) {
  Descriptions all;
  for (const auto& [name, variable] : scope.variables()) {
    if (std::string text = Describe(variable); !text.empty()) all[name] = std::move(text);
  }
  return all;
}

void RequireFit(const std::string& path, const std::string& name, const std::string& saved,
                const std::string& wanted) {
  Require(saved == wanted, path, ": ", Quoted{name}, " is ", saved, " in the model, and ", wanted,
          " in the program");
}

template <typename Entries>
int PositionOf(const Entries& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Entries::value_type::name);
  return static_cast<int>(found - entries.begin());
}

std::unique_ptr<Parameter> CreateParameter(const proto::SavedParameter& saved,
                                           std::span<const checkpoint::StoredSegment> segments) {
  auto parameter = saved.has_pattern()
                       ? std::make_unique<Parameter>(checkpoint::LoadPattern(saved, segments))
                       : std::make_unique<Parameter>(checkpoint::ShapeOf(saved));
  std::fill_n(parameter->value().data(), parameter->value().size(), 0.0F);
  for (const StateSpec& spec : checkpoint::StatesOf(saved.state())) parameter->AddState(spec);
  return parameter;
}

// Loads a parameter, and applies any lazy decay that is pending, unless the parameter will go on
// decaying lazily.
void LoadCurrent(const proto::SavedParameter& saved,
                 std::span<const checkpoint::StoredSegment> segments, checkpoint::ExtraState extra,
                 Parameter& parameter) {
  const bool stays_lazy = LazyRows::Of(parameter).has_value();
  for (const StateSpec& spec : LazyRowsSlices()) {
    if (std::ranges::contains(saved.state(), spec.name, &proto::StateSlice::name))
      parameter.AddState(spec);
  }
  if (parameter.is_static() && extra == checkpoint::ExtraState::kKeep) {
    // A static parameter keeps only its pruning mask, for a later run that trains it again.
    if (std::ranges::contains(saved.state(), kPruningMask, &proto::StateSlice::name)) {
      parameter.AddState(MaskSpec());
    }
    extra = checkpoint::ExtraState::kSkip;
  }
  checkpoint::LoadParameter(saved, segments, extra, parameter);
  if (!stays_lazy) EndLazyDecay(parameter);
}

// The parameter stays dense, CSR or CSC, whichever the saved one is, and takes the saved pattern.
void LoadInOwnFormat(const proto::SavedParameter& saved,
                     std::span<const checkpoint::StoredSegment> segments,
                     checkpoint::ExtraState extra, Parameter& parameter) {
  if (!saved.has_pattern() && !parameter.pattern())
    return LoadCurrent(saved, segments, extra, parameter);
  Parameter loaded = BlankLike(parameter, checkpoint::LoadPattern(saved, segments));
  // When a dense parameter is loaded into a sparse one, its mask and other extra state are dropped.
  LoadCurrent(saved, segments, saved.has_pattern() ? extra : checkpoint::ExtraState::kSkip, loaded);
  // Expanding turns the pattern into a mask. A pruning hook would declare that state, but a static
  // parameter has no hook.
  if (parameter.is_static() && !parameter.pattern() && extra == checkpoint::ExtraState::kKeep) {
    loaded.AddState(MaskSpec());
  }
  SetFormat(loaded, FormatOf(parameter));
  parameter = std::move(loaded);
}

std::unique_ptr<Table> CreateTable(const proto::SavedTable& saved) {
  auto table =
      std::make_unique<Table>(saved.width(), TableOptions{.shards = saved.shard_size()}, nullptr);
  table->SetPrecision(checkpoint::PrecisionOf(saved));
  for (const StateSpec& spec : checkpoint::StatesOf(saved.state())) table->AddState(spec);
  return table;
}

}  // namespace

SavedModel::SavedModel(FileSystem& files, std::string folder) {
  const checkpoint::ModelFolder model(files, std::move(folder));
  path_ = model.path();
  if (model.IsGeneration()) {
    chain_.Append(checkpoint::Generation(files, path_));
    return;
  }
  model.ReadStably([&](const checkpoint::Pointer& pointer) {
    chain_ = checkpoint::Chain(model, pointer, pointer.head());
  });
}

std::optional<SavedModel> SavedModel::Draft(FileSystem& files, const std::string& folder) {
  const checkpoint::ModelFolder model(files, folder);
  if (!model.HasPointer()) return std::nullopt;
  SavedModel draft;
  draft.path_ = model.path();
  model.ReadStably([&](const checkpoint::Pointer& whole) {
    const checkpoint::Pointer pointer = whole.OfDrafts();
    if (!pointer.kept.empty()) draft.chain_ = checkpoint::Chain(model, pointer, pointer.head());
  });
  if (draft.chain_.empty()) return std::nullopt;
  return draft;
}

bool SavedModel::Exists(FileSystem& files, const std::string& folder) {
  return checkpoint::ModelFolder(files, folder).HasPointer();
}

void SavedModel::CreateVariables(Scope& scope) const {
  for (int i = 0; i < manifest().parameter_size(); ++i) {
    const proto::SavedParameter& saved = manifest().parameter(i);
    scope.Add(saved.name(), Variable(CreateParameter(saved, chain_.head().parameter_segments(i))));
  }
  for (const proto::SavedTable& saved : manifest().table()) {
    scope.Add(saved.name(), Variable(CreateTable(saved)));
  }
  for (const proto::SavedTable& saved : manifest().table()) {
    if (!saved.has_part_of()) continue;
    scope.Get(saved.part_of()).table().AddPart(scope.Get(saved.name()).table());
  }
}

std::vector<std::string> SavedModel::MatchVariables(const Scope& scope, Parts parts,
                                                    MissingParameter strategy) const {
  const Descriptions saved = Describe(manifest());
  const Descriptions wanted = Describe(scope);
  std::vector<std::string> unwanted;
  for (const auto& [name, description] : saved) {
    if (!wanted.contains(name)) unwanted.push_back(name);
  }
  std::vector<std::string> missing;
  for (const auto& [name, description] : wanted) {
    if (const auto found = saved.find(name); found != saved.end()) {
      RequireFit(path_, name, found->second, description);
      continue;
    }
    RequireMayBeMissing(scope.variables().at(name), strategy,
                        StrCat(path_, ": the program has ", Quoted{name}, ", ", description,
                               ", which the model lacks", Suggest(name, unwanted)));
    missing.push_back(name);
  }
  if (parts == Parts::kAll && !unwanted.empty()) {
    Refuse(path_, ": the model has ", Quoted{unwanted[0]}, ", ", saved.at(unwanted[0]),
           ", which the program lacks");
  }
  return missing;
}

void SavedModel::Load(const std::string& name, Variable& variable, checkpoint::ExtraState extra,
                      bool keep_waiting, const KeySelection* only) const {
  WithContext(StrCat("loading ", Quoted{name}), [&] {
    if (variable.is_parameter()) {
      const int i = PositionOf(manifest().parameter(), name);
      LoadInOwnFormat(manifest().parameter(i), chain_.head().parameter_segments(i), extra,
                      variable.parameter());
    } else {
      checkpoint::LoadTable(chain_.LayersOf(PositionOf(manifest().table(), name)), extra,
                            keep_waiting, variable.table(),
                            only != nullptr ? &only->at(name) : nullptr);
    }
  });
}

std::vector<std::string> SavedModel::LoadInto(Scope& scope, Parts parts, MissingParameter strategy,
                                              const KeySelection* only) const {
  std::vector<std::string> missing = MatchVariables(scope, parts, strategy);
  if (only != nullptr) VerifyWhereCheap(*only);
  const bool all = parts == Parts::kAll;
  Descriptions wanted = Describe(scope);
  for (const std::string& name : missing) {
    FillMissing(scope.Get(name), strategy);
    wanted.erase(name);
  }
  for (const proto::SavedTable& saved : manifest().table()) {
    if (all || !wanted.contains(saved.name())) continue;
    scope.Get(saved.name()).table().SetPrecision(checkpoint::PrecisionOf(saved));
  }
  for (const auto& [name, description] : wanted) {
    Load(name, scope.Get(name), all ? checkpoint::ExtraState::kKeep : checkpoint::ExtraState::kSkip,
         all, only);
  }
  if (only == nullptr) VerifySkipped(scope);
  return missing;
}

// Checks the bytes that loading the scope has not read.
void SavedModel::VerifySkipped(const Scope& loaded) const {
  const Descriptions wanted = Describe(loaded);
  for (const checkpoint::Generation& generation : chain_.generations()) {
    const bool is_head = &generation == &chain_.head();
    for (int i = 0; i < manifest().parameter_size(); ++i) {
      if (is_head && wanted.contains(manifest().parameter(i).name())) continue;
      checkpoint::VerifySegments(generation.parameter_segments(i));
    }
    for (int i = 0; i < manifest().table_size(); ++i) {
      if (wanted.contains(manifest().table(i).name())) continue;
      checkpoint::VerifySegments(generation.layer(i).segments);
    }
  }
}

void SavedModel::VerifyWhereCheap(const KeySelection& only) const {
  // Checking these takes about as long as opening a generation, and as seeking a key.
  constexpr int64_t kBytesInAnyCase = int64_t{1} << 20;
  constexpr int64_t kBytesPerKey = 16384;
  int64_t cheap = kBytesInAnyCase;
  for (const auto& [name, keys] : only) cheap += kBytesPerKey * std::ssize(keys);
  for (const checkpoint::Generation& generation : chain_.generations()) {
    if (checkpoint::GenerationBytes(generation.manifest()) <= cheap || generation.IsRewritten()) {
      generation.VerifyChecksums();
    }
  }
}

std::optional<KeySelection> SavedModel::KeysChangedSince(uint64_t id) const {
  const std::span generations = chain_.generations();
  const auto found = std::ranges::find(
      generations, id, [](const checkpoint::Generation& one) { return one.manifest().id(); });
  if (found == generations.end()) return std::nullopt;
  KeySelection changed;
  for (int i = 0; i < manifest().table_size(); ++i) {
    const std::vector<checkpoint::TableLayer> layers = chain_.LayersOf(i);
    changed[manifest().table(i).name()] =
        checkpoint::ChangedKeys(std::span(layers).subspan(found - generations.begin() + 1));
  }
  return changed;
}

Attachments SavedModel::LoadAttachments(const Attachments& known) const {
  Attachments all;
  for (int i = 0; i < manifest().attachment_size(); ++i) {
    const checkpoint::StoredSegment& segment = chain_.AttachmentAt(i);
    const auto same = std::ranges::find(known, segment.checksum, &Attachment::checksum);
    all.push_back(same != known.end() ? *same : checkpoint::LoadAttachment(segment));
  }
  return all;
}

void SavedModel::LoadVariable(const std::string& name, Variable& variable,
                              bool keep_extra_state) const {
  const Descriptions saved = Describe(manifest());
  const auto found = saved.find(name);
  Require(found != saved.end(), path_, ": the model has no variable ", Quoted{name});
  const std::string wanted = Describe(variable);
  RequireFit(path_, name, found->second, wanted.empty() ? "not learned" : wanted);
  Load(name, variable,
       keep_extra_state ? checkpoint::ExtraState::kKeep : checkpoint::ExtraState::kSkip, true);
}

}  // namespace hedgerow
