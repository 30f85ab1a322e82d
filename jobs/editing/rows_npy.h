#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/io/file_system.h"
#include "jobs/editing/rows.h"

namespace hedgerow {

// The start of a file in NumPy's .npy format: a magic number, and a Python dictionary that
// describes the array after it.

struct NpyField {
  // Empty for the one field of an array that is not structured.
  std::string name;
  // As in "<f4".
  std::string type;
  std::vector<int64_t> shape = {};
};

struct NpyHeader {
  std::vector<NpyField> fields;
  std::vector<int64_t> shape;
  bool fortran_order = false;
  // Where the array starts. Only reading sets it.
  int64_t data_offset = 0;
};

// In version 1.0, for an array in C order.
std::string FormatNpyHeader(const NpyHeader& header);

// Rows as a NumPy array. A table is a structured array with the fields `key` and `weights`; a dense
// parameter is a plain array of its own shape.

void WriteNpyRows(const Variable& variable, ByteSink sink);

// Whether the array is of the type that WriteNpyRows gives for a table, or for that parameter.
bool HoldsNpyRows(FileSystem& files, const std::string& path, const Variable& variable);

// Reads rows that fit `variable`. Keys may be any integers of 32 or 64 bits, and weights float32
// or float64.
Rows ReadNpyRows(FileSystem& files, const std::string& path, const Variable& variable);

}  // namespace hedgerow
