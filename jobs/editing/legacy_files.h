#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "framework/io/file_system.h"
#include "framework/tensor/parameter.h"
#include "framework/tensor/sparse_pattern.h"
#include "framework/variable/variable.h"
#include "jobs/editing/rows.h"

namespace hedgerow {

// Legacy PaddlePaddle stores each parameter in a file, as docs/reference/model-format.md describes.
// A file holds neither its shape nor whether it is CSR or CSC.

// A file that ends with its values is dense, and any other must be in the format `sparse`. The
// result has the file's form. Refuses a file that does not fit, and values that are not finite
// FP32.
Parameter ReadLegacyFile(const ReadableFile& file, const Shape& shape,
                         std::optional<SparseFormat> sparse);

enum class Precision : uint8_t { kFloat, kDouble };

// Writes the parameter in the form that it has.
void WriteLegacyFile(const Parameter& parameter, Precision precision, ByteSink write);

// The files that hold the parameters of a model.
struct LegacyFiles {
  // The file of `parameter` or, where that is "", a folder of files named after parameters.
  std::string path;
  std::string parameter = {};
  // The form of the matrices' files. kAsStored is each parameter's own form.
  enum class Layout : uint8_t { kAsStored, kDense, kCsr, kCsc };
  Layout layout = Layout::kAsStored;
};

struct LegacyImport {
  std::vector<std::string> loaded;
  // The parameters that have no file.
  std::vector<std::string> missing;
  // The files in the folder that match no parameter.
  std::vector<std::string> ignored;
  // The dense parameters that took a mask from a sparse file, and those that lost theirs.
  std::vector<std::string> masked;
  std::vector<std::string> unmasked;
};

// Replaces each parameter that has a file. It stays dense, CSR or CSC, and loses its state; a dense
// one takes a sparse file's pattern as its mask. Refuses to load nothing.
LegacyImport ImportLegacy(FileSystem& files, const LegacyFiles& source, Scope& scope);

struct LegacyOptions {
  Precision precision = Precision::kFloat;
  // Also replaces files of other kinds.
  bool overwrite = false;
  // The widest permissions that the files may get.
  std::filesystem::perms most = std::filesystem::perms::all;
};

// Makes the folder if it is missing, and returns the names written. It leaves those parameters in
// the form of their files.
std::vector<std::string> ExportLegacy(FileSystem& files, const LegacyFiles& target,
                                      const LegacyOptions& options, Scope& scope);

}  // namespace hedgerow
