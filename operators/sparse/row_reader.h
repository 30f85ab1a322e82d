#pragma once

#include <memory>
#include <optional>
#include <span>

#include "framework/operator.h"

namespace hedgerow {

// The part of a lookup that touches the table, which is the operator's first input.
class RowReader {
 public:
  explicit RowReader(const Attributes& attrs);

  static PortSpec& DescribeTable(OpMaker& maker);
  // min, max, seed and auto_grown_table.
  static void DescribeAttrs(OpMaker& maker);

  void Bind(const KernelContext& context);

  // Gives the rows of distinct keys, which occurred as often as `offsets` says. Unless the run is
  // read-only or the table static, counts the keys and admits those that have earned a row. Unless
  // it `copies`, it only locates the rows.
  void Read(const KernelContext& context, std::span<const uint64_t> keys, const int32_t* offsets,
            SelectedRows& rows, bool copies = true) const;

 private:
  std::unique_ptr<Initializer> uniform_;
  uint64_t seed_;
  bool grows_;
  uint64_t name_hash_ = 0;
};

[[noreturn]] void RefuseMissingKey(uint64_t key, const std::string& table);

void DescribePadding(OpMaker& maker);
std::optional<uint64_t> PaddingOf(const Attributes& attrs);

// A lookup's gradient: for each distinct key, the sum of the rows of its occurrences.
void SumRowsByKey(const KeyGroups& groups, const float* rows, SelectedRows& gradient);

// The meta of one row of `width` for each element of `ids`.
inline VarMeta RowsMeta(const VarMeta& ids, int64_t width) {
  return {ids.shape.Append(width), ids.lod};
}

inline std::span<const uint64_t> KeysOf(const LoDTensor& ids) {
  return {ids.data<uint64_t>(), static_cast<size_t>(ids.size())};
}

}  // namespace hedgerow
