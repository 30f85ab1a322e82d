#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/io/file_system.h"

// The start of a file in NumPy's .npy format: a magic number, and a Python dictionary that
// describes the array after it.
namespace hedgerow {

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

// Reads versions 1 to 3. The extents are not negative, and otherwise unchecked.
NpyHeader ReadNpyHeader(const ReadableFile& file);

// As Python writes it: "(3,)".
std::string FormatNpyShape(const std::vector<int64_t>& shape);

}  // namespace hedgerow
