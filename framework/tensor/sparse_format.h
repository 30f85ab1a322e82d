#pragma once

#include <cstdint>
#include <string>

namespace hedgerow {

// Whether the entries of a sparse matrix lie row by row, or column by column.
enum class SparseFormat : uint8_t { kCsr, kCsc };

inline void AppendTo(std::string& out, SparseFormat format) {
  out += format == SparseFormat::kCsr ? "CSR" : "CSC";
}

}  // namespace hedgerow
