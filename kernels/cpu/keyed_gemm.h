#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cpu/gemm.h"

// Products whose left operand holds looked-up rows side by side. Such a product is a sum over the
// fields, and examples with the same keys in a field have the same term, which is computed once.
namespace hedgerow::cpu {

// Rows share terms within blocks of this many, whose work fits a core's cache.
inline constexpr int64_t kKeyedRows = 1024;

// From column `first` on, the left operand has `fields` runs of `width` columns.
struct KeyedColumns {
  int64_t first = 0;
  int64_t fields = 0;
  int64_t width = 0;
  // [fields, rows], from GroupBags. Rows of one group must be equal in that field's columns.
  const int32_t* groups = nullptr;
};

// Bag i x fields + f has the ids and the values [offsets[bag], offsets[bag + 1]); `values` may be
// null. Rows get the same number in groups[fields, rows] only if their bags are equal, and then
// nearly always. Within
// each block of rows, the numbers count from 0 in order of first appearance.
void GroupBags(const uint64_t* ids, const float* values, const int64_t* offsets, int64_t rows,
               int64_t fields, int32_t* groups);

// A longer run would not stay in cache, and would leave too few bits to each input of IntegerGemm.
inline constexpr int64_t kLongestRun = 480;

// Columns of the left operand that make one term: a field, or some before or after the fields.
struct ColumnRun {
  int64_t first;
  int64_t width;
  // A number for each row, or null if each is a group of its own.
  const int32_t* groups;
};

std::vector<ColumnRun> RunsOf(const KeyedColumns& keyed, int64_t m, int64_t k);

// c[m, n] = a[m, k] b[k, n]. The terms are added in order, so a row's bits do not depend on the
// other rows. The epilogue may have no gate.
void KeyedGemm(const float* a, const KeyedColumns& keyed, const float* b, int64_t m, int64_t n,
               int64_t k, float* c, Epilogue epilogue = {});

struct KeyedGradients {
  float* b;
  // The first row of a group may get the gradient of the whole group, and the others
  // zeros, so this serves only what adds up the rows of a group.
  float* a;
  // Whether `a` is needed outside the fields too. If not, it may get zeros there.
  bool of_all_columns = true;
};

void KeyedGemmGrad(const float* a, const KeyedColumns& keyed, const float* b, const float* c_grad,
                   int64_t m, int64_t n, int64_t k, KeyedGradients out);

}  // namespace hedgerow::cpu
