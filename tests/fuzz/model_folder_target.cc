// Saved models with their deltas. Each part is a file: its path, a line feed and its bytes.
#include <algorithm>

#include "executor/passes/compile.h"
#include "executor/program/program_io.h"
#include "executor/program/program_proto.h"
#include "framework/base/error.h"
#include "framework/checkpoint/history.h"
#include "framework/checkpoint/model_writer.h"
#include "framework/table/ageing.h"
#include "jobs/editing/model_diff.h"
#include "jobs/editing/rows.h"
#include "jobs/editing/variables.h"
#include "jobs/export/serving_export.h"
#include "jobs/inspection/model_view.h"
#include "tests/framework/checkpoint/sample_model.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/fuzz/reseal.h"
#include "tests/fuzz/small_model.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

// The first choice, of which 0 leaves the files as they are and the rest reseal them.
constexpr size_t kSealChoices = 8;
// The second.
enum ModelUse : uint8_t { kInspectModel, kLoadModel, kMergeModel, kCopyModel, kModelUses };

constexpr const char* kModel = "model";

std::vector<std::string> PartsOfModel(FileSystem& files) {
  std::vector<std::string> parts;
  for (const auto& [path, bytes] : FilesUnder(files, kModel)) {
    parts.push_back(StrCat(path, "\n", bytes));
  }
  return parts;
}

// An export and its delta, with one table in FP16 and one in INT8.
std::vector<std::string> EncodedParts() {
  const Program program = ParseProgram(
      R"(var { name: "ids" dtype: INT64 shape: [-1] }
var { name: "a" type: SELECTED_ROWS shape: [-1, 3] param {} table { shards: 1 } }
var { name: "b" type: SELECTED_ROWS shape: [-1, 5] param {} table { shards: 2 } }
op { type: "lookup_sparse_table" input: ["a", "ids"] output: "x" }
op { type: "lookup_sparse_table" input: ["b", "ids"] output: "y" })",
      "seed");
  Model model(Compile(program, {}).graph, 1);
  proto::Manifest manifest;
  *manifest.mutable_program() = ToProto(program);
  MemoryFileSystem files;
  Exporter exporter(files, kModel, {.keep = 2, .deltas = 1}, RowPrecision::kInt8);
  for (const uint64_t key : {2, 3}) {
    for (Table* table : model.tables()) See(*table, {1, key});
    exporter.Export(manifest, model);
  }
  return PartsOfModel(files);
}

std::vector<std::string> SavedParts(const std::string& text, uint64_t saves) {
  const Program program = ParseProgram(text, "seed");
  Model model(Compile(program, {}).graph, 1);
  proto::Manifest manifest;
  *manifest.mutable_program() = ToProto(program);
  MemoryFileSystem files;
  ModelWriter writer(files, kModel, {.keep = 2, .deltas = 1});
  for (uint64_t save = 0; save < saves; ++save) {
    for (Table* table : model.tables()) {
      See(*table, {1, 2 + save});
      See(*table, {1, 7 + save});
      table->Erase(std::vector<uint64_t>{6 + save});
      EndDay(*table);
    }
    writer.Save(manifest, {.step = save}, model.scope());
  }
  return PartsOfModel(files);
}

std::vector<std::string> ModelSeeds() {
  std::vector<std::string> seeds;
  for (const std::string& program : SmallPrograms()) {
    const std::vector<std::string> full = SavedParts(program, 1);
    const std::vector<std::string> with_delta = SavedParts(program, 2);
    seeds.push_back(FuzzInput::Pack(0, with_delta));
    for (size_t use = 0; use < kModelUses; ++use) {
      const size_t options = 1 + use * kSealChoices;
      seeds.push_back(FuzzInput::Pack(options, full));
      if (use != kLoadModel) seeds.push_back(FuzzInput::Pack(options, with_delta));
    }
  }
  for (size_t use = 0; use < kModelUses; ++use) {
    seeds.push_back(FuzzInput::Pack(1 + use * kSealChoices, EncodedParts()));
  }
  return seeds;
}

void PutModel(FileSystem& files, const FuzzInput& input, bool reseal) {
  std::map<std::string, std::string> contents;
  for (const std::string_view part : input.parts()) {
    const size_t end = part.find('\n');
    if (end != part.npos) contents.emplace(part.substr(0, end), part.substr(end + 1));
  }
  if (reseal) Reseal(contents);
  files.MakeDirectory(kModel);
  for (const auto& [name, bytes] : contents) {
    const std::string path = JoinPath(kModel, name);
    files.MakeDirectory(path.substr(0, path.rfind('/')));
    PutFile(files, path, bytes);
  }
}

// Loads the keys that have changed since the head's parent, as a delta export does.
void LoadChangedKeys(const SavedModel& saved) {
  const std::optional<KeySelection> changed = saved.KeysChangedSince(saved.manifest().parent());
  if (!changed) return;
  Scope scope;
  saved.CreateVariables(scope);
  saved.LoadInto(scope, SavedModel::Parts::kAll, MissingParameter::kFail, &*changed);
}

void InspectSaved(FileSystem& files) {
  const std::vector<GenerationInfo> generations = ListGenerations(files, kModel);
  const SavedModel saved(files, kModel);
  LoadChangedKeys(saved);
  const Scope scope = LoadVariables(saved);
  for (const auto& [name, variable] : scope.variables()) {
    if (variable.kind() != VarKind::kTable) continue;
    jobs::ModelJson({saved.manifest(), scope, {name}, generations});
    int64_t rows = 0;
    ForEachRow(variable, [&, &table = name](uint64_t key, std::span<const float>) {
      Promise(jobs::KeyJson(scope, {table}, key).contains("admitted"), "a loaded key is found");
      ++rows;
    });
    Promise(rows == variable.table().rows(), "a table counts its rows");
  }
}

void LoadUnderItsProgram(FileSystem& files, bool scoring) {
  const SavedModel saved(files, kModel);
  const Plan plan = Compile(ProgramOf(saved.manifest().program(), kModel), {.scoring = scoring});
  if (const std::unique_ptr<Model> model = SmallModel(plan.graph)) {
    saved.LoadInto(model->scope(), scoring ? SavedModel::Parts::kWeights : SavedModel::Parts::kAll);
  }
}

// Comparing expands a sparse parameter, however few its entries.
bool HasOnlySmallParameters(const proto::Manifest& manifest) {
  return std::ranges::all_of(manifest.parameter(), [](const proto::SavedParameter& saved) {
    return Shape(std::span(saved.shape().data(), saved.shape().size())).elements() < 20000;
  });
}

void MergeSaved(FileSystem& files) {
  try {
    MergeModel(files, kModel, "merged");
  } catch (const Error& error) {
    // No save holds such numbers, whoever wrote the one that it starts from.
    if (std::string_view(error.what()).contains("holds NaN or infinity")) return;
    throw;
  }
  PromiseToAccept("a merged model", [&] { VerifyModel(files, "merged"); });
  const SavedModel merged(files, "merged");
  if (!HasOnlySmallParameters(merged.manifest())) return;
  Promise(DiffModels(SavedModel(files, kModel), merged).equal(), "merging changes nothing");
}

void CopySaved(FileSystem& files) {
  std::vector<std::string> paths;
  for (const GenerationInfo& one : VerifyModel(files, kModel)) paths.push_back(one.path);
  ApplyGenerations(files, "copy", paths, {.keep = 2});
  PromiseToAccept("a copied model", [&] { VerifyModel(files, "copy"); });
  if (paths.size() > 1) RollBackModel(files, kModel);
}

void RunModelFolder(FuzzInput& input) {
  MemoryFileSystem files;
  const bool reseal = input.Choose(kSealChoices) != 0;
  PutModel(files, input, reseal);
  const size_t use = input.Choose(kModelUses);
  if (use == kInspectModel) InspectSaved(files);
  if (use == kLoadModel) LoadUnderItsProgram(files, input.Choose(2) != 0);
  if (use == kMergeModel) MergeSaved(files);
  if (use == kCopyModel) CopySaved(files);
}

[[maybe_unused]] const bool kModelFolderAdded =
    AddFuzzTarget({"model_folder", ModelSeeds, RunModelFolder});

}  // namespace
}  // namespace hedgerow::testing
