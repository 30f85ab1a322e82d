#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "framework/tensor/shape.h"
#include "kernels/cpu/sparse_gemm.h"
#include "kernels/math/random.h"

namespace hedgerow {

// Whether the entries of a sparse matrix lie row by row, or column by column.
enum class SparseFormat : uint8_t { kCsr, kCsc };

inline void AppendTo(std::string& out, SparseFormat format) {
  out += format == SparseFormat::kCsr ? "CSR" : "CSC";
}

// Which elements of a matrix are stored. A tensor of higher rank counts as a matrix with a row for
// each index of its first axis. A line is a row in CSR and a column in CSC; its entries are
// [offsets[line], offsets[line + 1]), and their indices rise. Every pattern is valid.
class SparsePattern {
 public:
  // Refuses offsets of the wrong number, or that fall, or that do not run from 0 to the number of
  // indices; and an index that is out of range or repeated in its line. A line's indices may come
  // in any order: they are sorted, and with them `values`, unless that is empty.
  SparsePattern(SparseFormat format, const Shape& shape, std::vector<int32_t> offsets,
                std::vector<int32_t> indices, std::span<float> values = {});

  // The elements of a row-major tensor that are not 0.
  static SparsePattern OfNonzeros(SparseFormat format, const Shape& shape, const float* dense);
  // `entries` elements, each choice of them as likely as any other. Both formats get the same.
  static SparsePattern Random(SparseFormat format, const Shape& shape, int64_t entries,
                              math::RandomStream random);

  SparseFormat format() const { return format_; }
  const Shape& shape() const { return shape_; }
  int64_t height() const { return shape_[0]; }
  int64_t width() const { return shape_.RowElements(); }
  int64_t lines() const { return std::ssize(offsets_) - 1; }
  int64_t entries() const { return std::ssize(indices_); }
  const std::vector<int32_t>& offsets() const { return offsets_; }
  const std::vector<int32_t>& indices() const { return indices_; }

  // The same elements in any format. `origins` gets, for each entry of the result, its place here.
  SparsePattern InFormat(SparseFormat format, std::vector<int32_t>& origins) const;
  // The rows of the matrix or of its transpose, for the kernels.
  cpu::SparseRows Rows(bool transposed) const;

  // Calls visit(entry, its place in the row-major tensor) for each entry in order.
  template <typename Visit>
  void ForEachEntry(const Visit& visit) const {
    const int64_t line_step = format_ == SparseFormat::kCsr ? width() : 1;
    const int64_t index_step = format_ == SparseFormat::kCsr ? 1 : width();
    for (int64_t line = 0; line < lines(); ++line) {
      for (int64_t entry = offsets_[line]; entry < offsets_[line + 1]; ++entry) {
        visit(entry, line * line_step + indices_[entry] * index_step);
      }
    }
  }

  // From the row-major tensor to the vector of entries.
  void Gather(const float* dense, float* values) const;
  // The reverse, with `rest` in the other elements.
  void Scatter(const float* values, float* dense, float rest = 0) const;

  bool operator==(const SparsePattern&) const = default;

 private:
  void CheckOffsets() const;
  void SortAndCheckLine(int64_t line, std::span<float> values);

  SparseFormat format_;
  Shape shape_;
  std::vector<int32_t> offsets_;
  std::vector<int32_t> indices_;
};

// Refuses a shape that cannot be stored sparsely.
void RequireSparseShape(const Shape& shape);

// The rows in CSR, and the columns in CSC.
int64_t LineCount(SparseFormat format, const Shape& shape);

}  // namespace hedgerow
