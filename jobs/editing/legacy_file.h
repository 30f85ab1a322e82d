#pragma once

#include <cstdint>
#include <optional>

#include "framework/io/file_system.h"
#include "framework/tensor/parameter.h"
#include "framework/tensor/sparse_format.h"
#include "jobs/editing/rows.h"

// One parameter in the file format of legacy PaddlePaddle, which docs/guides/checkpoints.md lays
// out. A file holds neither its shape nor whether it is CSR or CSC.
namespace hedgerow {

// A file that ends with its values is dense, and any other must be in the format `sparse`. The
// result has the file's form. Refuses a file that does not fit, and values that are not finite
// FP32.
Parameter ReadLegacyFile(const ReadableFile& file, const Shape& shape,
                         std::optional<SparseFormat> sparse);

// Whether it has the header of such a file, and the values that this promises.
bool IsLegacyFile(const ReadableFile& file);

enum class Precision : uint8_t { kFloat, kDouble };

// Writes the parameter in the form that it has.
void WriteLegacyFile(const Parameter& parameter, Precision precision, ByteSink write);

}  // namespace hedgerow
