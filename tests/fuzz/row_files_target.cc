// What a model's rows are imported from: NumPy arrays, text, lists of keys and legacy files.
#include <algorithm>

#include "framework/pruning/sparse_parameter.h"
#include "jobs/editing/legacy_files.h"
#include "jobs/editing/row_files.h"
#include "jobs/editing/rows_npy.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/tables.h"

namespace hedgerow::testing {
namespace {

// The first choice. The next is the variable or, for a legacy file, its layout.
enum RowFileKind : uint8_t { kNpyRows, kTextRows, kKeyList, kLegacyFile, kRowFileKinds };

constexpr const char* kRowVariables[] = {"table", "matrix", "vector"};
constexpr std::optional<SparseFormat> kLegacyLayouts[] = {std::nullopt, SparseFormat::kCsr,
                                                          SparseFormat::kCsc};

Shape MatrixShape() { return {3, 2}; }

Scope RowScope() {
  Scope scope;
  See(scope.Add("table", Variable(MakeTable(2, 1))).table(), {7, ~uint64_t{0}});
  for (const auto& [name, shape] : {std::pair{"matrix", MatrixShape()}, {"vector", Shape{6}}}) {
    LoDTensor& value = scope.Add(name, Variable(std::make_unique<Parameter>(shape))).tensor();
    std::ranges::copy(std::vector<float>{0.5F, 0, -2, 1e-9F, 0, 3}, value.data());
  }
  return scope;
}

std::string Exported(const Variable& variable, const std::string& path) {
  MemoryFileSystem files;
  ExportRows(variable, files, path);
  return FileBytes(files, path);
}

std::string LegacyBytes(const Parameter& parameter, Precision precision) {
  std::string bytes;
  WriteLegacyFile(parameter, precision, [&](std::string_view part) { bytes += part; });
  return bytes;
}

std::vector<std::string> RowFileSeeds() {
  std::vector<std::string> seeds;
  const auto add = [&](RowFileKind kind, size_t choice, const std::string& bytes) {
    seeds.push_back(FuzzInput::Pack(kind + choice * kRowFileKinds, {bytes}));
  };
  for (size_t i = 0; i < 3; ++i) {
    Scope scope = RowScope();
    add(kNpyRows, i, Exported(scope.Get(kRowVariables[i]), "rows.npy"));
    add(kTextRows, i, Exported(scope.Get(kRowVariables[i]), "rows.txt"));
    Parameter& matrix = scope.Get("matrix").parameter();
    SetFormat(matrix, kLegacyLayouts[i]);
    add(kLegacyFile, i, LegacyBytes(matrix, Precision::kFloat));
    add(kLegacyFile, i, LegacyBytes(matrix, Precision::kDouble));
  }
  add(kNpyRows, 0,
      FormatNpyHeader({{{"key", "<i4"}, {"weights", "<f8", {2}}}, {1}}) + std::string(20, '\1'));
  add(kTextRows, 0, "\xef\xbb\xbfkey,a,b\r\n# note\n-3,1e-3,+2\n\n5; 1; .5\n");
  add(kKeyList, 0, "key\n1\n-1\n18446744073709551615\n");
  return seeds;
}

void CheckImport(FileSystem& files, const std::string& path, const std::string& name) {
  Scope scope = RowScope();
  ImportRows(files, path, scope, name);
  const std::string exported = Exported(scope.Get(name), path);
  PutFile(files, path, exported);
  Scope copy = RowScope();
  PromiseToAccept("an export", [&] { ImportRows(files, path, copy, name); });
  Promise(Exported(copy.Get(name), path) == exported, "rows survive an export and an import");
}

void CheckLegacyFile(FileSystem& files, const std::string& path,
                     std::optional<SparseFormat> layout) {
  const auto rewritten = [&] {
    return LegacyBytes(ReadLegacyFile(*files.Open(path), MatrixShape(), layout), Precision::kFloat);
  };
  const std::string written = rewritten();
  PutFile(files, path, written);
  PromiseToAccept("a legacy file of ours",
                  [&] { Promise(rewritten() == written, "a legacy file reads back"); });
}

void RunRowFile(FuzzInput& input) {
  const size_t kind = input.Choose(kRowFileKinds);
  const size_t choice = input.Choose(3);
  const std::string path = kind == kNpyRows ? "rows.npy" : "rows.txt";
  MemoryFileSystem files;
  PutFile(files, path, input.part(0));
  if (kind == kKeyList) {
    ReadKeyList(files, path);
  } else if (kind == kLegacyFile) {
    CheckLegacyFile(files, path, kLegacyLayouts[choice]);
  } else {
    CheckImport(files, path, kRowVariables[choice]);
  }
}

[[maybe_unused]] const bool kRowFilesAdded = AddFuzzTarget({"row_files", RowFileSeeds, RunRowFile});

}  // namespace
}  // namespace hedgerow::testing
